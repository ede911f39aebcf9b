// Evaluates a Nextflow config with stand-ins for Nextflow's own words. For each process name, it
// prints what the selectors that match it set in the first attempt and in the second.
Integer.metaClass.getMB = { -> delegate * 2L**20 }
Integer.metaClass.getGB = { -> delegate * 2L**30 }
Integer.metaClass.getMin = { -> delegate * 60 }
Integer.metaClass.getH = { -> delegate * 3600 }

class Process {
    Map selectors = [:]

    // Groovy reads `withName: 'pattern' { ... }` as a label, and a call of the method `pattern`.
    def methodMissing(String pattern, args) {
        (selectors[pattern] = [:]).with(args[0])
    }
}

def input = new groovy.json.JsonSlurper().parse(System.in, 'UTF-8')
def process = new Process()
new GroovyShell(new Binding(process: { body -> process.with(body) })).evaluate(input.config)

def valueOf = { setting, attempt ->
    setting instanceof Closure ? [task: [attempt: attempt, exitStatus: 137]].with(setting) : setting
}
println groovy.json.JsonOutput.toJson(input.names.collectEntries { name ->
    def settings = process.selectors.findAll { name ==~ it.key }.values().sum([:])
    [name, settings.collectEntries { key, one -> [key, [1, 2].collect { valueOf(one, it) }] }]
})
