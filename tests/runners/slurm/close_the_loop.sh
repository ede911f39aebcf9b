#!/bin/bash
# Runs in a private Slurm, in an empty folder, and leaves its reports there for test_real_slurm.py.
set -euo pipefail
summary=("$@")

cat >hungry.sh <<'END'
#!/bin/bash
#SBATCH --mem=100M  # a guess
#SBATCH --output=hungry.%j.log
python3 -c 'import time; held = b"x" * (120 << 20); time.sleep(4)'
END
cat >greedy.sh <<'END'
#!/bin/bash
#SBATCH -J greedy --array=1-3
#SBATCH -c 8
#SBATCH --mem-per-cpu=2G
#SBATCH --time=12:00:00
python3 -c "import time; held = b'x' * (30 << 20); time.sleep($1)"
END

# Submits both, waits until the database has their four ends, and prints their ids.
run_both() {
    local ids
    ids=$(sbatch --parsable hungry.sh),$(sbatch --parsable greedy.sh "$1")
    until [ "$(sacct -j "$ids" -X -n -o State | grep -cvE 'RUNNING|PENDING')" = 4 ]; do sleep 0.5; done
    while sacct -j "$ids" -n -o State | grep -q RUNNING; do sleep 0.5; done
    echo "$ids"
}

ids=$(run_both 23)  # long enough to be advised on
"${summary[@]}" "slurm:$ids" -o first.json
for script in hungry greedy; do
    "${summary[@]}" "slurm:$ids" --format patch --workflow $script.sh >$script.patch
    git apply $script.patch
done
ids=$(run_both 3)
"${summary[@]}" "slurm:$ids" -o second.json

sbatch --quiet --hold --job-name 'held|back' --array=1-2 --wrap $'echo a\necho b'
"${summary[@]}" slurm: -o week.json
"${summary[@]}" slurm: --format patch --workflow hungry.sh >again.patch
"${summary[@]}" slurm:999 2>unknown.err || echo "status $?" >>unknown.err
