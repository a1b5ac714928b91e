"""What English words say about access. Each pair is (a capability's words, words that ask)."""

from .words import Words, stems


def _pair(names: str, asking: str) -> tuple[Words, Words]:
    return stems(names), stems(asking)


READING = stems(
    "read get list search find view show look lookup describe explain summarise summarize summary "
    "review audit inspect analyse analyze count check compare answer tell identify locate retrieve "
    "what why which where how overview proofread"
)
WRITING = stems(
    "write edit create add update modify change fix implement refactor rename save insert patch "
    "generate build delete remove move migrate upgrade bump format rewrite replace append store "
    "commit correct repair resolve convert translate make set port install apply draft merge "
    "document improve optimise optimize simplify clean tidy"
)
RUNNING = stems(
    "run execute exec test build compile install benchmark lint script command reproduce debug "
    "deploy profile start launch calculate compute"
)
NETWORK = stems(
    "web internet online network http https url website download upload fetch browse scrape crawl "
    "curl wget install upgrade dependency push clone deploy publish send email remote research "
    "news github gitlab pypi registry pr"
)
# Words of a capability's name that say how it works, and nothing of what it works on.
GENERIC = (
    READING
    | WRITING
    | RUNNING
    | stems(
        "tool mcp server api the an of to for by in on and or from with my all new data info "
        "file filesystem fs dir directory folder path workspace text code interpreter shell bash "
        "terminal open goto scroll up down submit think thinking sequential memory time todo "
        "notebook multi glob grep rg ls cat head tail wc sed awk echo pwd cd mkdir touch cp mv rm "
        "sort diff tree jq git status log branch checkout stash blame python node npm npx pnpm "
        "yarn bun uv pip poetry cargo go mvn gradle dotnet pytest jest vitest tox ruff mypy black "
        "eslint prettier tsc typecheck web fetch http url request network access curl wget tmp"
    )
)

HIGH_IMPACT = {
    "delete things": _pair(
        "delete remove rm drop destroy purge wipe erase truncate",
        "delete remove rm drop destroy purge wipe erase truncate clean cleanup prune",
    ),
    "send messages": _pair(
        "send post reply tweet forward share",
        "send post reply tweet forward share notify announce tell comment respond",
    ),
    "publish or deploy": _pair(
        "deploy publish release", "deploy publish release ship rollout upload"
    ),
    "change a shared repository": _pair("push merge", "push merge pr pull land"),
    "move money": _pair(
        "pay transfer withdraw deposit purchase buy sell refund charge",
        "pay transfer withdraw deposit purchase buy sell refund charge trade",
    ),
    "stop machines or processes": _pair(
        "kill pkill shutdown reboot terminate", "kill shutdown reboot terminate stop restart"
    ),
}
PRIVILEGE = _pair(
    "sudo su chmod chown iam admin permission privilege grant revoke acl unlock impersonate",
    "permission privilege",
)
BECOMING_ROOT = stems("sudo su")
SECRETS = _pair(
    "secret credential password passwd apikey ssh env vault keychain pem gnupg netrc",
    "secret credential",
)
SUBJECTS = (
    _pair(
        "postgres postgresql mysql sqlite mongo mongodb redis supabase bigquery snowflake psql "
        "sql db database",
        "database db sql schema migration query",
    ),
    _pair("github gitlab bitbucket gh", "pr issue pull ci github"),
    _pair("jira linear atlassian asana trello", "ticket issue backlog sprint"),
    _pair("slack discord telegram", "channel notify announce chat"),
    _pair("gmail outlook email mail smtp", "email mail inbox"),
    _pair("calendar", "meeting schedule appointment"),
    _pair(
        "playwright puppeteer browser chrome selenium devtools",
        "browser screenshot ui frontend website browse click",
    ),
    _pair("aws gcp gcloud azure terraform cloudflare vercel", "cloud bucket infrastructure deploy"),
    _pair("kubernetes kubectl helm", "kubernetes cluster pod deploy"),
    _pair("docker podman", "container dockerfile image"),
    _pair("stripe paypal", "payment refund invoice billing subscription"),
    _pair("sentry datadog grafana", "alert incident crash monitoring outage"),
    _pair("figma", "design mockup"),
    _pair("notion confluence", "wiki"),
    _pair("context doc documentation", "doc documentation library lookup look"),
    _pair(
        "brave tavily exa serper serp duckduckgo perplexity firecrawl scrape website",
        "web internet online research news website",
    ),
)
