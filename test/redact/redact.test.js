import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { redact } from "../../src/redact/redact.ts";

const MASK = "[redacted]";

// Every secret is assembled here, so that no scanner finds one in this file.
const fake = (length) => "Fake0fAke1".repeat(length).slice(0, length);
const base64 = (text) => Buffer.from(text).toString("base64url");
const armour = (edge, kind) => `-----${edge} ${kind}-----`;
const WORD = ["example", "4471"].join("-");
const JWT = [base64('{"alg":"none"}'), base64('{"sub":"nobody"}'), fake(43)].join(".");
const UUID = "00000000-1111-4222-8333-a4b5c6d7e8f9";
const HASH = "0a1b2c3d4e".repeat(4);

/** Checks the text as it is, and as it appears in the raw JSON of a tool call. `§` stands for the secret. */
function expectMasked(template, secret) {
  const [text, expected] = [secret, MASK].map((value) => template.replaceAll("§", () => value));
  const asArguments = (content) => JSON.stringify({ content: `first\n${content}\nlast` });
  expect(redact(text)).toBe(expected);
  expect(redact(asArguments(text))).toBe(asArguments(expected));
  expect(redact(expected)).toBe(expected);
}

describe("credentials with a known shape", () => {
  test.each([
    ...["ghp", "github_pat", "sk_live", "whsec", "npm", "hf", "gsk", "dop_v1"].map((name) => [`${name}_`, fake(36)]),
    ...["sk", "sk-ant-api03", "sk-proj", "xai", "glpat", "xoxb-12-34", "pypi"].map((name) => [`${name}-`, fake(48)]),
    ["SG.", `${fake(22)}.${fake(43)}`],
    ["ya29.", fake(90)],
    ["AKIA", "FAKE".repeat(4)],
    ["AIza", fake(35)],
    ["eyJ", JWT.slice(3)],
  ])("masks a token that starts with %s", (prefix, rest) => {
    expectMasked("§ was refused, and so was (§).", prefix + rest);
  });

  describe.each(["PRIVATE KEY", "RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"])("%s", (kind) => {
    const lines = `\n${fake(64)}\n${fake(64)}`;

    test("masks what lies between the armour lines", () => {
      expectMasked(`${armour("BEGIN", kind)}§${armour("END", kind)}`, `${lines}\n${fake(10)}==\n`);
    });

    test("masks a key that was cut off, and keeps the text after it", () => {
      expectMasked(`${armour("BEGIN", kind)}§\n(output truncated)`, lines);
    });

    test("masks a key shown with line numbers", () => {
      expectMasked(`1\t${armour("BEGIN", kind)}§${armour("END", kind)}`, `\n2\t${fake(64)}\n3\t${fake(8)}\n4\t`);
    });
  });
});

describe("credentials known by their context", () => {
  test.each([
    "Why does db_password=§ fail?",
    "Did you try db_password=§?",
    "My password is §.",
    "  ? Password: §",
    "export GITHUB_TOKEN=§",
    "STRIPE_KEY='§'",
    "db:\n  password: §\n  port: 5432",
    '{"user":"app","clientSecret":"§"}',
    'api_key = "§" # staging',
    "spring.datasource.password = §",
    'password := "§"',
    'const password: string = "§";',
    "['password' => '§']",
    'os.environ["API_KEY"] = "§"',
    'SECRET_KEY = b"§"',
    "<password>§</password>",
    "- name: DB_PASSWORD\n  value: §",
    "//registry.example/:_authToken=§",
    "postgres://app:§@db.example:5432/shop",
    "redis://:§@cache",
    "Server=db;Password=§;User Id=app",
    "https://api.example/v1?access_token=§&page=2",
    "Authorization: Bearer §",
    "curl -H 'x-api-key: §' https://api.example",
    '{"Authorization": "Basic §"}',
    "It sent Bearer § twice.",
    "deploy --token § --force",
    "psql --password=§",
    "curl -u app:§ https://api.example",
    "mysql -u root -p§ shop",
    "sshpass -p § ssh host",
    "redis-cli -a § ping",
    "ENV DB_PASSWORD §",
    "machine host login app password §",
    "**Password:** §",
    "DB_PASSWORD_PROD=§",
    "CREATE USER app WITH PASSWORD '§';",
  ])("masks only the value in %j", (template) => expectMasked(template, WORD));

  describe.each([WORD, "Zq7mVt29xKpL", "Sw0rdfish"])("the password %s", (password) => {
    test.each([
      "Server=db;User Id=sa;Pwd=§;",
      "Server=db; Password=§; Encrypt=true",
      "define('DB_PASSWORD', '§');",
      'props.setProperty("db.password", "§");',
      '<add key="DbPassword" value="§" />',
      '<property name="hibernate.connection.password">§</property>',
      "<key>Password</key>\n<string>§</string>",
      "<apiKey>§</apiKey>",
      "db:\n  password: §\n  port: 5432",
      "env:\n  - name: DB_PASSWORD\n    value: §",
      "    11→  - name: db-password\n    12→    value: §\n    13→  - name: PORT",
      "   - name: DB_PASSWORD\n-    value: §\n+    value: §",
      "+  - name: DB_PASSWORD\n+    value: §",
      '{"ParameterKey": "DbPassword", "ParameterValue": "§"}',
      "password: |\n  §\nport: 5432",
      "     1\tdb:\n     2\t  password: >-\n     3\t    §\n     4\t  port: 5432",
      "db.example:5432:shop:app:§",
      "# staging\n*:*:*:postgres:§\n",
    ])("is masked in %j", (template) => expectMasked(template, password));
  });

  describe.each([WORD, "S3cr3t!pw", "swordfish"])("the password %s", (password) => {
    test.each([
      'source.setPassword("§");',
      "user.set_password('§')",
      'builder().user("app").password("§").build()',
      'client.withApiKey("§")',
      'get(url, auth=HTTPBasicAuth("app", "§"))',
      'get(url, auth=("app", "§"), timeout=5)',
      "session.auth = (user, '§')",
      'request.SetBasicAuth("app", "§")',
      'new PasswordAuthentication("app", "§".toCharArray())',
      'new NetworkCredential(\n    "app",\n    "§"\n)',
      'server.login("me@example.com", "§")',
      'jwt.sign({ id: user.id, role }, "§")',
      'DriverManager.getConnection("jdbc:mysql://db/shop?a=1,2", user(), "§")',
      "new mysqli('db', 'app', '§', 'shop')",
      "page.fill('#password', '§')",
    ])("is masked as the argument in %j", (template) => expectMasked(template, password));

    test.each([
      'let password: &str = "§";',
      'password: Optional[str] = "§"',
      'var password string = "§"',
      'char password[] = "§";',
      'public string Password { get; set; } = "§";',
      'password = SecretStr("§")',
      'secret := []byte("§")',
      'NSString *password = @"§";',
      "CREATE LOGIN app WITH PASSWORD = N'§';",
      'db_pw = "§"',
      'psk="§"',
      "DB_PASSWORD_TEST=§",
      "DB_PASSWORD ?= §",
      'if (password === "§") {',
    ])("is masked as the value in %j", (template) => expectMasked(template, password));

    test.each([
      'process.env.DB_PASSWORD || "§"',
      "env.JWT_SECRET ?? '§'",
      'os.getenv("DB_PASSWORD") or "§"',
      'config("DB_PASSWORD", default="§")',
      'ENV.fetch("DB_PASSWORD", "§")',
      `POSTGRES_PASSWORD: $\{POSTGRES_PASSWORD:-§}`,
      `password=$\{db.password:§}`,
      'variable "db_password" {\n  type    = string\n  default = "§"\n}',
    ])("is masked as the default in %j", (template) => expectMasked(template, password));

    test.each([
      "port 6379\nrequirepass §\nmasterauth §",
      '    12→requirepass "§"',
      "redis-cli CONFIG SET requirepass §",
      "sentinel auth-pass primary §",
      "bindpw §",
      "  storePassword '§'",
      "ENV API_KEY §",
      '#define WIFI_PASS "§"',
      "sqlplus -s scott/§@orcl",
      "sqlplus sys/§ as sysdba",
      "jdbc:oracle:thin:scott/§@db:1521:orcl",
      'oracledb.connect("scott/§@db/orcl")',
      "DSN=scott/§@db.example:1521/orcl",
      'sql.Open("mysql", "app:§@tcp(db:3306)/shop")',
      "CREATE USER scott IDENTIFIED BY §;",
      "ALTER USER 'app'@'%' IDENTIFIED WITH mysql_native_password BY '§';",
      "create role app login password '§';",
      "create user if not exists 'app'@'%'\n  identified by '§';",
      "grant all on shop.* to app identified by '§';",
      "SET PASSWORD = PASSWORD('§');",
    ])("is masked in the setting or login %j", (template) => expectMasked(template, password));

    test.each([
      "redis-server --requirepass §",
      '["redis-server", "--requirepass", "§"]',
      '"args": [\n  "--api-key",\n  "§"\n]',
      "args:\n  - --password\n  - §\n  - --verbose",
      'run(["mysql", "-u", "app", "-p§"])',
      "mysql -h db \\\n  -u app \\\n  -p§ shop",
      "sqlcmd -S db -U sa -P '§'",
      "ldapsearch -x -D cn=admin -w § -b dc=example",
      "az login -u app -p §",
      "smbclient //files/share -U app%§",
      "keytool -list -storepass § -keystore app.jks",
      'Invoke-Sqlcmd -Password "§"',
      'ConvertTo-SecureString "§" -AsPlainText',
      "htpasswd -bc .htpasswd app §",
      "htpasswd -nb app §",
      "rabbitmqctl add_user app §",
      'echo "§" | docker login -u app --password-stdin',
      "echo § | sudo -S true",
      "echo 'app:§' | chpasswd",
      "aws configure set aws_secret_access_key §",
      'gh secret set DB_PASSWORD --body "§"',
    ])("is masked in the command %j", (template) => expectMasked(template, password));
  });

  describe.each([WORD, "hunter2", "swordfish"])("the shapeless value %s", (value) => {
    test.each([
      "API_KEY_OPENAI=§",
      "API_KEYS=§",
      "SECRET_FOR_X=§",
      "TOKEN_GITHUB=§",
      "VAULT_TOKEN=§",
      'export PASSWORD_DB="§"',
      "environment:\n  DB_PASSWORD_READ_ONLY: §\n  PORT: 80",
      'API_KEY_OPENAI: str = "§"',
      'const secretForBilling = "§";',
      `$\{PASSWORD_ADMIN:-§}`,
      "RABBITMQ_ERLANG_COOKIE=§",
      "SMTP_PASSCODE=§",
      '{"SecretString": "§"}',
    ])("is masked after the name in %j", (template) => expectMasked(template, value));

    test.each([
      'password = """§"""',
      "secret = r'''§'''",
      'password = """\n  §\n"""\nport = 1',
      '     1\tpassword = """\n     2\t§\n     3\t"""',
      'password = """§',
      "<password><![CDATA[§]]></password>",
      '<entry key="apiKey">\n  <![CDATA[ § ]]>\n</entry>',
      "<password>\n  §\n</password>",
      '<wsse:Password Type="#PasswordText">§</wsse:Password>',
      'const password =\n  "§";',
      'API_KEY = (\n    "§"\n)',
      'let password = r#"§"#;',
      "machine api.example login me password §",
      "machine api.example\n\tlogin me\n\tpassword\t§",
      "default login me password §",
      'echo "::add-mask::§"',
    ])("is masked inside %j", (template) => expectMasked(template, value));
  });

  describe.each([WORD, "hunter2xyz", "correcthorse"])("the password %s", (password) => {
    test.each([
      "| DB_PASSWORD | § |",
      "| Name | Value | Note |\n|---|---|---|\n| `DB_PASSWORD` | `§` | shared |\n| **API key** | § | staging |",
      "|password|§|",
      "    12→ db_password | §\n+ api_key | §",
      "┌──────┬──────┐\n│ Name │ Value │\n├──────┼──────┤\n│ password │ § │\n├──────┼──────┤\n│ region │ europe │",
      "-[ RECORD 1 ]----\npassword | §\nregion   | europe",
      "     7→| User | Password | Region |\n     8→|:--|:--|:--|\n     9→| deploy | § | europe |",
      " id | password\n----+---------\n  1 | §\n  2 | §\n(2 rows)\n\n id | region\n----+-------\n  1 | europe",
      "+----------+--------+\n| password | region |\n+----------+--------+\n| § | europe |\n+----------+--------+",
      "+----------+--------+\n| password | § |\n+----------+--------+",
      "Key         Value\n---         -----\npassword    §\nregion      europe",
      "DB_PASSWORD\t§",
    ])("is masked in the table %j", (template) => expectMasked(template, password));

    test.each([
      "name,url,username,password,note\nshop,https://shop.example/,deploy,§,\nmail,https://mail.example/,backup,§,old",
      "\ufeffUser name,Password,Console sign-in URL\r\ndeploy,§,https://console.example\r\n\r\nbackup,§,\r\n",
      "Access key ID,Secret access key\nnumber-one,§",
      '"url","username","password"\n"https://a.example/?q=1,2","the ""main"" one","§"',
      "password;region\n§;europe\n§;africa",
      "id\tlogin\tdb_password\n1\tdeploy\t§\n2\tbackup\t§",
      "     1→user,password\n     2→deploy,§",
      "     1\tuser,password\n     2\tdeploy,§",
      "     1\tuser\tpassword\n     2\tdeploy\t§",
      "+user,password\n+deploy,§",
      'name,notes,login_password,totp\nshop,"first\nsecond, and\nthird",§,\n,,§,',
      'name,password,notes,folder\nshop,§,"first\nsecond",home\nmail,§,,',
      "Exported today\nuser,password\ndeploy,§\nregion,login,api_key\neurope,1,§\nThat is all, colleague",
    ])("is masked in the CSV %j", (template) => expectMasked(template, password));

    test.each([
      "INSERT INTO users (name, password) VALUES ('deploy', '§');",
      "insert into `users` (`id`,`password`,`note`) values (1,'§','it''s (new), or not'),(2,'§','x');",
      "INSERT INTO users (\n  \"created\",\n  \"password\",\n  \"role\"\n)\nVALUES\n  (f(1, 2), crypt('§', salt('bf')), 'reader'),\n  (NULL, '§', 'writer')",
      "     1→INSERT INTO t (api_key, region)\n     2→VALUES ('§', 'europe'),\n     3→  ('§', 'africa') RETURNING ('region')",
    ])("is masked in the statement %j", (template) => expectMasked(template, password));

    test.each([
      "db.password = §",
      "I set db.password = § and it still fails.",
      "Put `db.password = §` in the file.",
      'echo "db.password = §" >> app.properties',
      "smtp_password = § ; staging",
      "password_admin: §",
      "db.password.replica=§",
      "db-password-replica: §",
      "{User:app Password:§ Host:db}",
      "- **Password**: `§`",
      "API Key: §",
      'The password is "§".',
      "password: &shared §",
      '  ~ "DB_PASSWORD" = "§" -> "§"',
      '{"Name": "/shop/db/password", "Type": "SecureString", "Value": "§"}',
      '"db_password": {\n  "sensitive": true,\n  "type": "string",\n  "value": "§"\n}',
    ])("is masked in the setting %j", (template) => expectMasked(template, password));
  });

  test.each([
    "password_admin: §",
    '{"apiKeyOpenai": "§"}',
    "MYSQL_PASS_ROOT=§",
    "GITHUB_PAT=§",
    "HASH_SALT=§",
    "DB_CREDS=§",
    "  .dockerconfigjson: §",
    "Driver={ODBC};Uid=app;Pwd={§};",
    "password    §\nusername    app",
    "DB_PASSWORD        §",
    "A temporary password is generated for root@localhost: §",
    "Your password is: §",
    "Unseal Key 1: §",
  ])("masks a generated value in %j", (template) => expectMasked(template, fake(44)));

  test("addresses that differ only in their passwords stay different", () => {
    const urls = (...passwords) => passwords.map((password) => `https://app:${password}@git.example`).join("\n");
    const masked = urls(MASK, "[redacted-2]", MASK);
    expect([redact(urls("fake1", "fake%402", "fake1")), redact(masked)]).toEqual([masked, masked]);
  });

  test.each([
    ["POSTGRES_PASSWORD: §", "swordfish"],
    ["host=db password=§ user=app", "swordfish"],
    ["DB_PASSWORD=§", "fa(ke&p@ss#w.rd!"],
    ["password: §", "F@ke!w0rd"],
    ["POSTGRES_PASSWORD: §", "Swordfish"],
    ["USER: app\nPASS: §", WORD],
    ["secret: |\n  §\nnext: 1", "first line\n  second line"],
    ['passphrase = "§"', "not a real one"],
    ['{"password":"§","user":"app"}', 'fake\\"quote'],
    ["| DB_PASSWORD | § |", "CorrectHorse"],
    ["| DB_PASSWORD | § |", "F@ke(w0rd)!"],
    ["VAULT_TOKEN=§", "wicked"],
    ['{"output":"password:§"}', "correcthorse"],
    ["JWT_SECRET=§", "not-so-secret"],
    ["password: §", "f4k3word"],
    ["postgres://app:§@db/shop", "fake/word"],
    ["https://§@git.example/repo", HASH],
    ["mysql://app:§@db/shop", "fake@word"],
    ["Authorization: Basic §", base64("user:fake")],
    ["Cookie: §", `theme=dark; session=${fake(20)}`],
    ["aws_secret_access_key = §", `${fake(19)}/${fake(20)}`],
    ["AccountKey=§;EndpointSuffix=example", `${fake(86)}==`],
    ["AWS_SESSION_TOKEN=§", fake(900)],
    ["token: §", UUID],
    ['secret = """\n§\n"""', `${fake(20)}\n${fake(20)}`],
    ["<password><![CDATA[§]]></password>", "a <fake> & word"],
    ["https://hooks.slack.com/services/§", `T0/B0/${fake(24)}`],
  ])("masks the whole of an awkward value in %j", expectMasked);
});

describe("ordinary text", () => {
  test.each([
    "password: string",
    "function login(user: string, password: string, token?: Token) {}",
    "def login(password: str = None):",
    "const token = await getToken()",
    "apiKey: process.env.KEY",
    'api_key = os.environ["KEY"]',
    'API_KEY=os.getenv("KEY")',
    "return { contextToken: contextToken2, indentToken: lastTriviaWasNewLine };",
    "connect(password=password, secret=config.secret)",
    "self.password = password",
    "const login = { password: hashedPassword, secret: SECRET };",
    'if (password === "") throw new Error("password: " + reason + "!");',
    '{ "password": "Password is required", "apiKey": "OPENAI_API_KEY" }',
    "max_tokens=4096",
    'getSecret("billing-db"); getpass("Password: "); prompt.password("Enter your password")',
    'setPassword(""); setPassword(event.target.value); setToken("identifier"); row.key("customer")',
    'core.setSecret("name", value); getCredentials("aws", "default")',
    'HTTPBasicAuth(user, password); auth=(user, os.environ["PASSWORD"]); DriverManager.getConnection(url)',
    'typeof password === "string" || kind === "password" || "text"',
    'Give a "password" or "certificate".',
    `$\{DB_PASSWORD:?unset} $\{API_KEY:0:4} $\{DB_PASSWORD:-} $\{DB_PASSWORD:-$FALLBACK} $\{secret:billing}`,
    "Set requirepass before you expose it, and masterauth likewise.",
    "uses: actions/checkout@v4, and connect client/server through @scope/name@1.5.2",
    'Sprintf("%s:%s@tcp(%s)/shop", user, password, host)',
    "Each row is identified by 'slug'. CREATE USER app IDENTIFIED BY RANDOM PASSWORD;",
    '["--password", "--verbose"]; option("--password", "the password to use")',
    'echo "$TOKEN" | docker login --password-stdin; mysql -P 3306; htpasswd -c .htpasswd app',
    "which mysql\nmkdir -pv build",
    "#define RSA_KEY 0x00012345ul",
    'resetPassword("me@example.com"); findUserWithPassword("alice"); pod.withSecret("tls-cert"); vault.secret("billing")',
    'ALLOWED_AUTH = ("basic", "digest"); auth.login(request, "app.backends.Ldap")',
    `option("--secret", "encrypt output"); log(apiKey || "not set", secret ?? "(none)"); echo $\{API_KEY:-unset}`,
    'pw = "chromium"; auth0: "dev-12345.example"; token0: 0xA0b86991c6218b36',
    "Use ENV password variables instead.\nrequirepass sets the password",
    "To create user accounts, each identified by their email, see below.",
    "--- PASS: TestSHA256 (0.01s)",
    "PASS: 1e-200",
    "feature/auth: d5a174d",
    "sed 's/api_key=[^[:space:]]*/api_key=REDACTED/g'",
    "sed -i 's/^DB_PASSWORD=.*/DB_PASSWORD=/' .env",
    'pick("password", "email")',
    "class Settings:\n  DB_PASSWORD: SecretStr\n  password: Base64String\n",
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: { name: db, key: password }",
    '<add key="PasswordLength" value="12345" />',
    "main.go:1024:7:undefined:x at 2001:4860:abcd:ef01:2345:6789:abcd:ef01",
    `DB_PASSWORD=$\{DB_PASSWORD} TOKEN=$TOKEN API_KEY=<your-key> SECRET=$(cat file)`,
    `postgres://app:$\{PASSWORD}@db`,
    "password: '{{ vault_password }}'",
    '{ value: form.entered, name: "password" }',
    "| `DB_PASSWORD` | The database's password |\n| password | varchar(255) |\n| apiKey | `ApiKeyProvider` |",
    "| API key | OPENAI_API_KEY |\n| password | required |\n| token | identifier |\n| secret | `string[]` |",
    "| user | password | created |\n|---|---|---|\n| app | NULL | yesterday |",
    'grep -E "user|password|hostname" app.log | grep password | base64',
    "src/password.ts:import x\nsrc/secret.go: changed",
    'emit("password:reset"); user.password = entered if entered else None',
    'password_status = "pending"; passwordStep: "confirm"',
    "type User struct {\n\tPassword  sql.NullString\n\tSecret    string\n}",
    "fn check(password: &str, secret: &mut String)",
    "OPENAI_API_KEY=<your key> postgres://<user>:<password>@<host>",
    "| Reset password | Passed |\n| /auth/reset-password | public |\n| secret | Buffer |\n| password | String? |",
    "| apiKey | `process.env.KEY` |\n| secret | string\\|null |",
    'API key: configured\nError("Invalid password: mismatch")',
    'password_bytes = encoded\nsecret.innerHTML = "Loading"\npassword = match entry {',
    "PWD=/home/app",
    "PWD=/Volumes/Work/app",
    "PASSWORD_MIN_LENGTH=twelve\nSECRET_NAME=prod-db-2024\nAPI_KEY_HEADER=X-Custom\nTOKEN_ENCODING=cl100k_base",
    "SECRET_MANAGER=keychain\nPASSWORD_HASHER=argon2id\nMAX_TOKEN=100000\nAUTH_USER=admin2024",
    'PASSWORD_TOO_SHORT = "too-short"\nTOKEN_IDENT = "identifier"\nKEY_ESCAPE = "Escape"',
    'passwordLabel: "Passwort 2 von 3", password_encryption = scram-sha-256',
    "secretName: tls-2024\nexistingSecret: postgres-auth\nimagePullSecret: regcred",
    'def ask():\n    """Prints Password: """\n    line = input()\n    return line\n\ndef other():\n    """Waits."""',
    'DB_PASSWORD=\n"quoted"',
    "<password>\n  <minLength>12</minLength>\n</password>",
    "Server={host};Pwd={password};",
    "By default login with password authentication.",
    '{ "@inquirer/password": "^4.0.10", "registry-auth-token": "5.0.0-rc1" }',
    "['password' => 'required|min:8', 'password' => 'hashed']",
    "cat: /etc/passwd: denied",
    "app ALL=(ALL) NOPASSWD: ALL",
    "const used = isNew ? password : fallback",
    "S3_KEY=reports/2024/01.csv",
    "http://localhost:3000/@scope/name",
    "Use the --password option with Bearer authentication.",
    "The password is incorrect.",
    "mkdir -p build && docker run -u 1000:1000 -p 80:80 app",
    "docker run --name mongo -p 27017:27017 mongo",
    "npm_package_devDependencies_typescript sk-folding-cube-wrapper-large",
    `commit ${HASH}, cache_key=${HASH}, key: "${UUID}"`,
    `"integrity": "sha512-${fake(86)}=="`,
    `sourceMappingURL=data:application/json;base64,${base64('{"version":3,"sources":[]}')}`,
    `${armour("BEGIN", "CERTIFICATE")}\n${fake(64)}\n${armour("END", "CERTIFICATE")}`,
    `pem.replace("${armour("BEGIN", "PRIVATE KEY")}", "").replace("${armour("END", "PRIVATE KEY")}", "")`,
  ])("keeps %j", (text) => expectMasked(text, ""));
});

describe("in a terminal's colours", () => {
  const coloured = (template) => template.replaceAll("␛", "\u001b");

  test.each([
    "␛[35m␛[K.env␛[m␛[K␛[36m␛[K:␛[m␛[KDB_␛[01;31m␛[KPASS␛[m␛[KWORD=§",
    '␛[1;39m{\n  ␛[0m␛[34;1m"password"␛[0m␛[1;39m: ␛[0m␛[0;32m"§"␛[0m␛[1;39m\n␛[1;39m}␛[0m',
    "␛[38;5;231mAPI_KEY␛[0m␛[38;5;203m=␛[0m␛[38;2;230;219;116m§␛[0m\n␛[1mDB_PASSWORD␛(B␛[m=§␛[0m",
    "postgres://app:␛[31m§␛[0m@db and mysql ␛[1m--password␛[0m ␛[4m§␛[0m",
  ])("masks %j and keeps the codes", (template) => expectMasked(coloured(template), WORD));

  test("masks a token that a code splits", () => {
    expect(redact(coloured(`␛[31mghp␛[0m_${fake(18)}␛[1m${fake(18)}␛[0m`))).not.toMatch(/Fake/);
  });

  test("keeps a text with no secret as it is", () => expectMasked(coloured("␛[32mPASS␛[0m: ␛[1mtoken␛[0m tests"), ""));
});

test.each([
  "- value: eu-west-1\n  name: REGION\n- value: §\n  name: DB_PASSWORD\n- value: debug\n  name: LOG_LEVEL",
  '     7→  - value: "§"\n     8→    name: DB_PASSWORD',
  '[{"value":"§","name":"DB_PASSWORD"}, {\n  "value": "§",\n  "name": "API_KEY"\n}]',
  "- name: REGION\n  value: eu-west-1\n- name: DB_PASSWORD\n  value: §",
])("masks only the value that goes with the name in %j", (template) => expectMasked(template, WORD));

test.each([
  "function open(user, password) {\n  return connect(user, region);",
  "type Login struct {\n\tPassword\tstring\n\tUsername\tstring\n}",
  "user,password\ndeploy,$PASSWORD\nbackup,",
  "INSERT INTO users (name, password) VALUES ('deploy', $2), (?, '%s'), (:name, '{password}')",
  "word,token\nrunning,ADJECTIVE\nquickly,adverb",
  "user,password\ndeploy,\nFinished.\nExported, as requested",
])("takes no column of %j for passwords", (text) => expect(redact(text)).toBe(text));

test.each(["|password|§|", " password | §\n region | europe", "user,password\ndeploy,§"])(
  "masks the table %j alone in a JSON string",
  (table) => {
    const asOutput = (value) => JSON.stringify({ output: table.replace("§", value) });
    expect(redact(asOutput(WORD))).toBe(asOutput(MASK));
  },
);

test("masks a token whatever surrounds it", () => {
  const token = ["ghp", fake(36)].join("_");
  fc.assert(fc.property(fc.string(), fc.string(), (a, b) => !redact(`${a} ${token} ${b}`).includes(fake(36))));
});

// A quadratic pattern would never finish these, and a deeply backtracking one would throw.
test.each([
  "a",
  "password=",
  'token:"',
  "-----BEGIN",
  armour("BEGIN", "PRIVATE KEY"),
  "eyJ",
  "sk-",
  "://",
  "://a:",
  "token: |\n  ",
  "password: |\n  a\n",
  "a:5432:",
  "value: 1",
  ">key</",
  '"',
  "auth=(",
  '.login("a",',
  '.password("',
  "mysql -p \\\n",
  "grant a to identified by ",
  "${token:",
  "a:b@tcp(",
  "echo a",
  "token_",
  "- value:",
  '{"value":"',
  "\u001b[1mpassword\u001b[0m=abc1 ",
  "\\u001b[1;",
  "PASSWORD_A=",
  'token="""a"""',
  "</a><token><![CDATA[",
  ";pwd={",
  "| password ",
  "| password | a |\n|---|\n",
  "-- password |",
  "a,password\n",
  'a,password\n","""',
  "a,password,",
  "(password) values (",
  "(password) values ('",
  "(a,a,a,a)      values",
  'type: 1 "value":',
  "password.a ",
  "<token>\n",
  "login 111111111111 password 1",
])(
  "gets through a megabyte of %j",
  (unit) => {
    const text = `${unit.repeat(2 ** 20 / unit.length)}\ndb_password=${WORD}`;
    expect(redact(text).endsWith(`db_password=${MASK}`)).toBe(true);
  },
  60_000,
);
