// Evaluates Nextflow configs with stand-ins for Nextflow's own words. For each process, it prints
// what the selectors that match it set in the first attempt and in the second. A process goes by
// its own name, then its alias, then its qualified name, and a later one's settings win.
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

def valueOf = { setting, attempt ->
    setting instanceof Closure ? [task: [attempt: attempt, exitStatus: 137]].with(setting) : setting
}
def evaluated = { given ->
    def process = new Process()
    new GroovyShell(new Binding(process: { body -> process.with(body) })).evaluate(given.config)
    given.names.collectEntries { name, spellings ->
        def names = [*spellings, name.tokenize(':').last(), name]
        def blocks = names.collectMany { each -> process.selectors.findAll { each ==~ it.key }*.value }
        [name, blocks.sum([:]).collectEntries { key, it -> [key, [valueOf(it, 1), valueOf(it, 2)]] }]
    }
}
def input = new groovy.json.JsonSlurper().parse(System.in, 'UTF-8')
println groovy.json.JsonOutput.toJson(input.collectEntries { key, it -> [key, evaluated(it)] })
