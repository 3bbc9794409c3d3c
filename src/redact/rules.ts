// The patterns behind `redact`, but for those of commands and calls. Two habits keep them fast and linear:
//
// - A pattern that scans the text starts at a literal or a punctuation mark and looks behind for the rest. V8 skips to
//   those up to ten times faster than it tests a word boundary or a list of words at every letter.
// - Every repetition that a failed match could have read has a limit: a count, or the previous punctuation mark. So a
//   failure costs a bounded number of steps, however long the text is.

const { raw } = String;
export const anyOf = (words: string) => `(?:${words.trim().split(/\s+/).join("|")})`;

/** In raw JSON a word may follow `\n`, whose letter hides the word boundary. */
export const WORD_START = raw`(?:\b|(?<=\\[nrt]))`;
export const QUOTE = raw`(?:\\{0,3}["'\x60])`;

// Credentials known by their shape.

const PREFIX = anyOf(raw`
  gh[pousr]_ github_pat_ [sr]k_ whsec_ npm_ hf_ gsk_ r8_ pcsk_ lsv2_ sbp_ sb_secret_ do[opr]_v1_ shp(?:at|ca|pa|ss)_
  dckr_pat_ lin_api_ ntn_ gl(?:sa|c)_ sntry[su]_ pscale_(?:tkn|pw)_ sq[apu]_
  c?sk- xai- pplx- nvapi- tvly- gl(?:pat|ptt|rt|dt|cbt)- xox[abceprs]- xapp- pypi- GOCSPX- AGE-SECRET-KEY-
  ya29\. SG\. hv[sb]\.`);

/** A token after its provider's prefix. The match starts at the prefix's last character; group 1 is the whole prefix. */
export const PREFIXED_TOKEN = new RegExp(
  raw`[-_.](?<=${WORD_START}(${PREFIX}))[\w-]{20}[\w-]*(?:\.[\w-]{16}[\w-]*){0,3}`,
  "g",
);

/** AWS key ids, Google API keys, and anything that opens like a JWT. */
export const UNMARKED_TOKEN = new RegExp(
  raw`(?:A[KS]IA|AIza|eyJ[a-z0-9])(?<=(?:${WORD_START}|%3D|%20)....)` +
    raw`(?:(?<=IA)[A-Z0-9]{16}\b|(?<=AIza)[\w-]{35}|(?<=eyJ.)[\w-]*(?:\.\.?[\w-]+){0,4})`,
  "g",
);

export const PRIVATE_KEY_HEADER = /-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----/g;

/**
 * Group 1 is the password in `scheme://user:password@host`, or a long token in place of the user. People forget to
 * escape `@` and `/`, so both are allowed, except where the text reads as a port and a path.
 */
export const URL_PASSWORD = new RegExp(
  raw`:\\?/\\?/(?:[^\s:/?#"'\x60\\[]{0,128}:|(?=\w{32,128}@))` +
    raw`([^\s/"'\x60\\]{1,2048}|(?!\d+/)[^\s:@"'\x60\\]{1,128})(?=@[\w[$/{])`,
  "g",
);

/** The `@` of a Go address for MySQL, `user:password@tcp(`, or of Oracle's `user/password@host:1521`. Group 1 is the password. */
export const DSN_PASSWORD = /@(?=(?:tcp|unix)\(|\/\/\w|[\w.-]{1,253}:152\d\b)(?<=\w[:/]([^\s:/"'`\\]{3,128})@)/g;

/** Group 1 is the path of a webhook whose address is its credential. */
export const WEBHOOK = /(?:slack\.com\/services|(?:discord|discordapp)\.com\/api\/webhooks)\/([\w/-]{24,256})/g;

// Credentials known by what introduces them. Each pattern ends where the value starts.

export const SECRET_WORD = anyOf(`
  pass(?:word|wd|phrase|code)? pwd? psk secret token key(?:[_-]base|-data)? dockerconfigjson auth(?:orization)?
  cred(?:entials?|s) cookie sig(?:nature)? salt _pat`);

/** What tells two secrets of one kind apart, as in `DB_PASSWORD_PROD` and `password2`. */
const NAME_SUFFIX = raw`_(?:prod(?:uction)?|staging|dev|test|local|confirmation)|[_ ]\d|(?<=password)\d|(?<=secret)(?:string|value)`;

/**
 * The rest of a name whose secret word isn't its last, as in `TOKEN_GITHUB`, `secretForBilling`, `apiKeyOpenai` and
 * `db.password.replica`. Before a colon, a dot makes a file's name.
 */
const QUALIFIER = raw`(?:_|for|(?<=api_key|apikey|password)|(?<=password|secret)(?:-|\.(?=\w+ *=)))\w+?`;

/** A string's type between its name and its value, in TypeScript, Python, Rust, Kotlin, Go, Visual Basic, C and C#. */
const STRING_TYPE =
  raw`: (?:&(?:'static )?|Optional\[|Final\[|Secret)?str(?:ing)?(?:\?| \| None)?` +
  raw`| (?:As )?string(?= =)|\[(?=\] ?=)| \{ get; set; \}`;

/** `name=`, `"name": `, `name := `, `'name' => `, `env["NAME"] = ` and `name: str = `. Group 1 is the name
 * as far as its secret word, and group 2 is any qualifier. */
export const ASSIGNMENT = new RegExp(
  raw`[:=](?<=((?:(?:api|secret|access|license) (?=key)|[\w-]{0,48})${SECRET_WORD})` +
    raw`(?:${NAME_SUFFIX}|${STRING_TYPE}| \?(?==)||(${QUALIFIER})(?:: str)?)(?:\*\*)?[\\"'\x60\]]*[ \t]*.)` +
    raw`(?:(?<=:)=|(?<==)>|\*\*(?= ))?(?![:=])[ \t]*(?:(?<=: )(?:&[\w-]{1,64}|!!str) )?`,
  "gi",
);

/** What a masked value changes to, as in Terraform's plan. */
export const NEW_VALUE = /\[redacted\]\\{0,3}" -> (?=[\\"])/g;

/** A literal that stands in for a missing value, as in `env.NAME || ` and `getenv("NAME") or `. Group 1 is the name. */
export const FALLBACK = new RegExp(
  raw`[|?)\]](?:[|?:]| or) (?=[\\"'])(?<=([\w-]{0,48}${SECRET_WORD})[\\"')\]]{0,6} (?:\|\||\?[?:]|or) )`,
  "gi",
);

/** A password that code checks against a literal. Group 1 is the name. */
export const COMPARISON = /assword (?<=(\w{0,48}assword) )[!=]==? (?=[\\"'])/g;

/** The default of a Terraform variable. Group 1 is the name. */
export const VARIABLE_DEFAULT = new RegExp(
  raw`variable ${QUOTE}([\w-]{1,64})${QUOTE} \{[^{}]{0,400}?default {1,16}= `,
  "g",
);

/** Introductions with no `=` or `:`, from HTTP, SQL, XML, Dockerfiles, `.netrc` and prose. */
export const PHRASE = new RegExp(
  raw`Bearer |IDENTIFIED BY (?=')|PASSWORD(?:(?:[ \t]|\\t){1,40}(?![=: \t]|\\t)|\((?='))|` +
    raw`assword(?:>(?<!/.{9}|:<.{9})| (?:is generated )?for \S{1,64}: | is:? |(?:[ \t]|\\t){1,40}(?=\w))`,
  "g",
);

/** A database user's password, in either case. Only the statement tells these words from prose. */
export const SQL_PASSWORD = new RegExp(
  raw`(?:identified (?:with \w{1,40} )?by (?!random|values)|password (?='))` +
    raw`(?<=(?:(?:create|alter) (?:user|role)(?: if not exists)?|grant [^;\n]{1,80} to) [^\s;,]{1,80}\s[\w\s\\]{1,96})`,
  "gi",
);

/** What can lie between two lines' words: blanks, and the line numbers and diff marks that tools add. */
export const LINE_GAP = raw`(?:[\s\d→|:+-]|\\{1,2}[nrt]){0,80}`;

/** Blanks, or a line break with its line number and indentation. Unlike `LINE_GAP`, it can't match part of a word. */
const BLANKS = raw`(?:(?:\r?\n|(?:\\r)?\\n)(?: {0,8}\d{1,7}(?:→|\t|\\t))?(?:[ \t]|\\t){0,40}|(?:[ \t]|\\t){1,40})`;

/** Holds where a `.netrc` entry's password starts. */
export const IN_NETRC = new RegExp(
  raw`(?<=(?:machine [\w.-]{1,253}|(?:^|[\n\t→"]|\\n)default)${BLANKS}login [^\s\\]{1,128}${BLANKS}password${BLANKS}).`,
  "y",
);

/** From a `value` that opens an item of YAML or JSON to the `name` that comes next in that item. */
export const TO_LATER_NAME = new RegExp(
  raw`(?<=(?:- |\{${LINE_GAP}${QUOTE})value${QUOTE}?: ?)` +
    raw`(?:[^\s\\]|\\{1,3}"){3,256}?,?${BLANKS}?${QUOTE}?name${QUOTE}?: ?${QUOTE}?`,
  "y",
);

/** What may lie between a name and its value: the value's type, or in a diff the old value. */
const OTHER_FIELDS = raw`(?:${LINE_GAP}(?:value|${QUOTE}?(?:[Tt]ype|sensitive)${QUOTE}?): ?\S{1,128}){0,2}`;

/** A `name` or `key`, then a `value`, as in Kubernetes, ECS, CloudFormation, Terraform's outputs and XML settings.
 * Group 1 is the name, unless that follows the value. */
export const NAMED_VALUE = new RegExp(
  raw`[Vv]alue(?=${QUOTE}?[:=])(?:${QUOTE}?: ?(?=${TO_LATER_NAME.source})|` +
    raw`(?<=(?:(?:[Nn]ame|[Kk]ey)${QUOTE}?[:=] ?${QUOTE}?|"(?=\w{3,64}\\*": ?\{))([\w.:/-]{3,64})${QUOTE}?(?:,|: ?\{)?` +
    raw`${OTHER_FIELDS}${LINE_GAP}${QUOTE}?(?:Parameter)?.alue)${QUOTE}?[:=] ?)`,
  "g",
);

export const CDATA = new RegExp(raw`${LINE_GAP}<!\[CDATA\[`, "y");

/** `<apiKey>`, `<password type="text">`, `<entry key="name">` and `<key>name</key><string>`. Group 1 is the name. */
export const ELEMENT = new RegExp(
  raw`>(?<=(?:<(?:key>)?|(?:name|key)=${QUOTE})([\w.:-]{0,48}${SECRET_WORD})` +
    raw`(?:${QUOTE}|</key>${LINE_GAP}<string| \w{1,16}=${QUOTE}[^\s"'<>]{0,160}["'])?>)`,
  "gi",
);

const SETTER_VERB = anyOf(raw`define put env get getOrDefault fetch config header fill (?:set|add)\w{0,24}`);

/** A call that sets or defaults a value, such as PHP's `define('NAME', ` or `setProperty("name", `. Group 1 is the name. */
export const SETTER = new RegExp(
  raw`,(?<=["'] ?,)(?<=${SETTER_VERB}\( ?${QUOTE}#?([\w.:-]{0,48}${SECRET_WORD})${QUOTE} ?,)` +
    raw`[ \t]{0,32}(?:default=)?(?=${QUOTE})`,
  "gi",
);

/** Group 1 is the password in a `.pgpass` line, `host:port:database:user:password`. */
export const PGPASS = new RegExp(
  raw`:(?:\d{4,5}|\*):(?<=(?:^|[\s"'→+]|\\n)[\w.*-]{1,253}:[\d*]+:)(?:[A-Za-z_*][\w.@-]{0,62}:){2}` +
    raw`((?:[^\s:\\]|\\+:){3,128}?)(?=["']?(?:$|[\r\n]|\\+[nr]| >)|"[,}])`,
  "g",
);

/** What gives a literal another type, as in `SecretStr("…")`, `[]byte("…")` and `N'…'`, or puts it on the next line. */
export const WRAPPER = new RegExp(
  raw`(?:[@N]|r#|(?<= = ?)\(?(?:\r?\n|\\[rn])${LINE_GAP}|(?:new )?${anyOf(raw`
    Secret(?:Str)? Some String::from Buffer\.from \[\]byte (?:aws|pulumi)\.String \w{0,16}KeyCredential`)}\(` +
    raw`|Field\(default=)(?=${QUOTE})`,
  "y",
);

/** Opens a YAML block scalar, up to its first word. Group 1 is that word's indentation. */
export const BLOCK_SCALAR =
  /[|>][+-]?\d? {0,8}(?:\r?\n|(?:\\r)?\\n)(?: {0,8}\d{1,7}(?:→|\t|\\t)|[+-])?( {1,80})(?=\S)/y;
/** One line's break and indentation, which is group 1. */
export const NEXT_LINE = /(?:\r?\n|(?:\\r)?\\n)(?: {0,8}\d{1,7}(?:→|\t|\\t)|[+-])?( {0,80})/y;

// What a name, in snake case, says of its value.

/** Any literal is a secret, even a dictionary word. */
export const PASSWORD_NAME = new RegExp(
  `${anyOf(`
    pass(?:word|wd|phrase|code) erlang_cookie _pwd? ^pwd ^(?:wpa_|wifi_)?psk (?:bind|root)pw secret masterauth
    (?:db|pg|sql|redis|smtp|mail|ftp|ssh|admin|root|user|auth|require|store|key|become|wifi)_?pass
    (?:api|secret|access|master|encryption|signing|license|preshared)_?key`)}$`,
);

/** A secret if it looks generated. Parsers and routers use these words too. */
export const TOKEN_NAME = new RegExp(
  `${anyOf(`
    token (?:^|_)(?:auth|pass) ^pw ^sig authorization cred(?:entials?|s) _salt _pat amz_signature secret_key_base client_key_data dockerconfigjson
    (?:private|account|app|auth|client|consumer|subscription|service|hmac|jwt|session)_?key`)}$`,
);

/** Names that end in a secret word and hold none. */
export const HARMLESS_NAME = new RegExp(
  `(?:^|_)${anyOf(`
    public pub publishable cache primary foreign partition sort idempotency gpg socket page next continuation
    is has use no show hide require allow ask`)}_`,
);

/** Names that hold the name of a Kubernetes secret, and a word of `sudoers`. */
export const NAMES_NO_SECRET = /(?:existing|pull|tls)_secret$|^nopasswd$/;

/** A qualifier with one of these words says something about a secret, as in `TOKEN_URL` and `PASSWORD_MIN_LENGTH`. */
export const ATTRIBUTE = new RegExp(
  `(?:^|_)${anyOf(`
    url uri endpoint host(?:name)? domain addr(?:ess)? path route file(?:name)? dir(?:ectory)? location source region
    id arn ref name(?:space)? label title text message msg hint prompt placeholder description error help icon class
    header field param(?:eter)? attr(?:ibute)? column table var env prop(?:erty)? flag option input selector
    type kind mode method format prefix suffix version alg(?:o|orithm)? encoding encryption hash(?:er)? digest scheme
    min max len(?:gth)? size count limit budget ttl timeout expir[a-z]+ lifetime validity age interval at time date
    regexp? re pattern char(?:acter)?(?:set)? policy rule strength strategy scope issuer audience usage symbol
    provider manager backend engine store storage cache driver command cmd helper template
    status state mismatch updated? expired forgot(?:ten)? login auth(?:entication)?
    enabled? disabled? required? reset changed? invalid missing`)}s?(?:_|$)`,
);

// Values that stand for a secret without being one.

/** Interpolations, template slots, paths, addresses, versions, regular expressions and values already masked. */
export const PLACEHOLDER = new RegExp(
  anyOf(raw`
    \$[{(] \{\{ #\{ ^\$[A-Za-z_]+$ ^\$[A-Z_][A-Z0-9_]*$ ^\$\d$ ^\$env: ^%(?:s\b|\(|\w+%$)
    ^\{[\w.]*\}? ^<.*>$ ^<[A-Za-z]+$ ^\[[A-Za-z\s]*\]?$ \.\.\. … ^[*xX•-]+$ ^(?:your|YOUR)[-_\sA-Z]
    ^(?:~|\.\.?)/ ^/(?:[a-z]+|Users)(?:/|$) ^[a-z]+:// ^(?:env|os\.environ)[:/]
    ^[~^]?\d{1,3}\.\d{1,3}\.\d{1,3}(?:-[a-z]+[.\d]*)?$ ^(?:required|nullable|sometimes)\|
    ^\(?(?:\[\^|\[\[:|\[\w-\w|\.[*+]|\\+[Swd][*+{]) ^\[redacted-\d+\]$ ^REDACTED(?:$|/)`),
);

/** The name of a field or an environment variable, where its value might have stood. */
export const FIELD_NAME = new RegExp(
  `^(?:${anyOf("x api client access auth secret new old current confirm user db")}[-_ ]?){0,3}` +
    "(?:password|secret|key|token)$",
  "i",
);

/** Types, keywords and everyday variable names, which follow `password:` in code and prose. */
export const CODE_WORD = new RegExp(
  `^${anyOf(raw`
    string str bytes bool boolean number int any unknown object text void never char varchar buffer citext
    null nil none undefined true false yes no on off required optional empty missing invalid hashed
    encoded incorrect mismatch changed configured unauthorized
    return await new this self typeof function async lambda yield not if match case the an? value val data input args? other result
    credentials? 0x[0-9a-f]{1,4} n/a \(?(?:none|unset|not[\s_-]?(?:set|configured|found|provided))\)?`)}$`,
  "i",
);
