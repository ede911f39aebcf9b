"""Each shape of secret is hidden, and what only resembles one stays whole. All are made up."""

import random

import pytest

from crunchstat_summary.untrusted import clean, clean_output, secrets_of

PASSWORD = "Ott3r-pw!x"
COMMANDS = [
    ["mysql", "-h", "db", "-u", "root", "-p{}", "otters"],
    ["/usr/bin/mysqldump", "-e", "select 1;", "-p{}"],
    ["sshpass", "-p", "{}", "scp", "a", "host:b"],
    ["sshpass", "-p{}", "ssh", "host"],
    ["docker", "login", "-u", "me", "-p", "{}", "registry.example.org"],
    ["curl", "-u", "me:{}", "https://example.org"],
    ["curl", "-fsSLu", "me:{}", "https://example.org"],
    ["curl", "-ume:{}", "https://example.org"],
    ["curl", "--user=me:{}", "https://example.org"],
    ["curl", "-H", "Authorization: token {}", "https://example.org"],
    ["curl", "-H", "X-Api-Key: {}", "https://example.org"],
    ["lftp", "-e", "get a; bye", "-u", "me,{}", "example.org"],
    ["aws", "configure", "set", "aws_secret_access_key", "{}"],
    ["aws", "configure", "set", "profile.x.aws_session_token", "{}"],
    ["redis-cli", "-h", "db", "-a", "{}"],
    ["synapse", "login", "-u", "me", "-p", "{}"],
    ["ldapsearch", "-D", "cn=me", "-w", "{}"],
    ["openssl", "enc", "-d", "-aes-256-cbc", "-k", "{}"],
    ["keytool", "-list", "-storepass", "{}"],
    ["htpasswd", "-bc", "users", "me", "{}"],
    ["mc", "alias", "set", "store", "https://example.org", "MADEUP", "{}"],
    ["sqlplus", "-s", "me/{}@otters"],
    ["unzip", "-P", "{}", "a.zip"],
    ["wget", "--password={}", "ftp://example.org/a"],
    ["tool", "--db-password", "{}"],
    ["tool", "-password", "{}"],
    ["env", "PGPASSWORD={}", "psql"],
    ["git", "clone", "https://me:{}@example.org/a.git"],
]


def filled(command, password=PASSWORD):
    return [word.replace("{}", password) for word in command]


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_a_password_in_a_command_is_hidden_however_the_command_is_shown(command):
    words = filled(command)
    for shown in (
        f"+ {' '.join(words)}",
        f"Command '{words}' failed",
        str(words).replace("'", '"'),
    ):
        cleaned = clean_output(shown, [])
        assert "Ott3r" not in cleaned
        assert "pw!x" not in cleaned
        assert words[0] in cleaned


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_a_password_in_the_command_is_hidden_where_it_stands_alone(command):
    for words in (filled(command), ["sh", "-c", " ".join(filled(command))]):
        secrets = secrets_of(words, {})
        assert clean_output(f"{PASSWORD} was refused", secrets) == "[redacted] was refused"


@pytest.mark.parametrize("password", ["two words", "it's&more", 'a"b c'])
@pytest.mark.parametrize("command", [["x", "--password", "{}"], ["x", "--token={}"], COMMANDS[0]])
def test_an_argument_is_hidden_whole(command, password):
    assert password in secrets_of(filled(command, password), {})


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("password: {}", "kingfish"),
        ("  db_password: {}", "kingfish"),
        ("Password:{}", "kingfish"),
        ("access_key: {}", "MADEUPKEY"),
        ("config: {{'secret_key': '{}'}}", "two words"),
        ("AccountName=otters;AccountKey={};EndpointSuffix=x", "bWFkZS91cA+made/up=="),
        ("machine example.org login me password {}", "kingfish"),
        ("key {} is not valid", "AIza" + "Made-Up_0" * 4),
        ("POST https://hooks.slack.com/services/{} failed", "T0000/B0000/madeUpMadeUp"),
        ("https://discord.com/api/webhooks/{}", "1234/made-up"),
        ("https://x.webhook.office.com/webhookb2/{}", "made@up/IncomingWebhook/0a"),
        ("postgres://me:{}@db.example.org/otters", "sw@rd@fish"),
        ("ftp://me@example.org:{}@example.org/a", "kingfish"),
        ("s3://KEY:{}@bucket/a", "made/up+key"),
        ("[user:me, dbPassword:{}, db:otters]", "two words"),
        ("[token:{}]", "kingfish"),
        ("openssl rsa -passin pass:{} -in a.pem", "kingfish"),
        ("<db:password>{}</db:password>", "two words"),
        ('password <- "{}"', "kingfish"),
        ("CREATE USER me IDENTIFIED BY '{}'", "kingfish"),
        ("ALTER ROLE me WITH PASSWORD '{}'", "kingfish"),
        ("get(url, auth=('me', '{}'))", "kingfish"),
        ("me:{}@tcp(db:3306)/otters", "kingfish"),
        ("echo {} | docker login -u me --password-stdin", "kingfish"),
        ("wandb login {}", "0a1b2c3d4e" * 4),
        ("https://conda.example.org/t/{}/otters/noarch", "ot-0a1b2c3d-0000-1111-2222-0a1b2c3d4e5f"),
        ("denied for hvs.{}", "MadeUp0" * 4),
        ("{}", "MadeUp0+" * 8),
    ],
)
def test_each_shape_of_secret_is_hidden(line, secret):
    cleaned = clean_output(line.format(secret), [])
    assert "[redacted]" in cleaned
    assert secret[:4] not in cleaned
    assert secret[-4:] not in cleaned


@pytest.mark.parametrize(
    "line",
    [
        "+ bowtie2 -p 8 -x index -U reads.fq",
        "+ mkdir -p out/logs",
        "+ ssh login -p 2222 sort -k 2",
        "+ echo chr1 | grep -w chr1",
        "the gene was identified by BLAST",
        "[SECRET_SCAN:ALIGN, GET_TOKEN:SORT]",
        "[id:s1, token_file:a.txt, secret:null]",
        "+ pigz -p8 reads.fq",
        "+ mysql -P 3306 -p otters",
        "+ docker run -u 1000:1000 -p 8080:80 image",
        "+ samtools view -u chr1:100-200",
        "+ rsync -u host:/data/a.bam .",
        "+ tool --password-file /run/pw.txt --key-file id.pem",
        "cat: /run/secrets/password: No such file or directory",
        "cat: password: No such file or directory",
        "cannot open secretome_hits.tsv: Permission denied",
        "cannot open sk-mel-28_replicate_one.bam or hf_download_model_weights.log",
        "KeyError: 'condition'",
        "Access denied for user 'me'@'db' (using password: YES)",
        "failed to pull docker://otter:1@sha256:0a1b and docker://host:5000/otter@sha256:0a1b",
        "Unexpected token: else",
        "ACGT" * 20,
    ],
)
def test_what_only_resembles_a_secret_stays_whole(line):
    assert clean_output(line, secrets_of(line.split(), {})) == line


def test_only_the_password_of_a_command_is_hidden():
    line = "sshpass -p kingfish ssh -p 2222 host"
    assert clean_output(line, []) == "sshpass -p [redacted] ssh -p 2222 host"


@pytest.mark.parametrize(
    "name",
    [
        "SECRETOME:ALIGN",
        "NFCORE:GET_TOKEN:BWA_MEM2 (sample1)",
        "SECRETS:SCAN",
        "password_check:run",
        "count_tokens:bowtie2_align",
        "secretome=liver",
        "bearer cells",
        "risk-assessmentofallthesamples",
    ],
)
def test_a_name_is_not_a_secret(name):
    assert clean(name) == name


@pytest.mark.parametrize(
    "token", ["ghp_" + "MadeUp0" * 5, "AKIA" + "MADEUP00" * 2, "token:madeup0madeup0", "TOKEN=ab"]
)
def test_a_token_in_a_name_is_one(token):
    assert clean(f"SECRETOME:ALIGN ({token} 1)").endswith("[redacted] 1)")


def test_a_long_line_keeps_both_ends_and_no_part_of_a_secret():
    chance = random.Random(0)
    for _ in range(100):
        before, after = ("word " * chance.randrange(20, 60) for _ in range(2))
        cleaned = clean_output(f"Error: {before}--token {'Z' * 30} {after}code -11", [])
        assert len(cleaned) <= 300
        assert (cleaned[:6], cleaned[-8:], cleaned.count("Z")) == ("Error:", "code -11", 0)
