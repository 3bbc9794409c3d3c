// The patterns for secrets in shell commands, and in config files whose lines read like commands. They keep the habits
// of `rules.ts`, and each ends where the value starts unless it says otherwise.
import { anyOf, LINE_GAP, QUOTE, SECRET_WORD } from "./rules.ts";

const { raw } = String;

/** From one word to the next in a list of arguments, in JSON or in YAML. Several words are an option's help. */
const NEXT_ITEM = raw`${QUOTE},${LINE_GAP}(?=${QUOTE}(?!-)[^\s"']{1,2048}["'])|(?:\n|\\n)[ \d→\t+]{1,40}- `;

/** `--name value` and `-Name value`, also in a list of arguments. Group 1 is the name. */
export const LONG_FLAG = new RegExp(raw`-(?<=[ "']-)-?([a-z-]{0,32}${SECRET_WORD})(?: |${NEXT_ITEM})(?![-=:])`, "gi");

/** A backslash carries a command over to the next line. */
const SAME_COMMAND = raw`(?:(?!\\n)[^\n|;&]|(?<=\\)(?:\n|\\n)){0,160}?`;
const USER = raw`${QUOTE}?[\w.@-]{1,64}`;
const NO_PROSE = "(?![a-z]{1,32} [a-z])";
const NO_PORT = raw`(?![\d.]{2,15}:\d)`;

/** Short flags mean a password only to the programs named here. To Docker, `-p 80:80` is a port. */
export const SHORT_FLAG = new RegExp(
  [
    raw`(?:mysql|mariadb|7z [ax](?= ))${SAME_COMMAND}[ "']-p(?! )${NO_PORT}`,
    raw`(?:mongo|cypher-shell|(?:docker|podman|registry|az|oc|cf) login)${SAME_COMMAND} -p ${NO_PORT}`,
    "sshpass(?: -v)? -p ?",
    `(?:sqlcmd|mosquitto_[ps]ub|ipmitool|zip(?= ))${SAME_COMMAND} -P `,
    `ldap(?:search|add|modify|delete|whoami)${SAME_COMMAND} -w `,
    `redis-cli${SAME_COMMAND} -a `,
    `smbclient${SAME_COMMAND} -U ${USER}%`,
    `curl[^|;&]{0,240}? -(?:u ?|-user )${USER}:`,
  ].join("|"),
  "g",
);

/** A password that a program takes by its position, or from `echo`. */
export const POSITIONAL = new RegExp(
  [
    raw`htpasswd -[a-zA-Z]{0,4}b(?<!n.{1,4})[a-mo-zA-Z]{0,4} \S{1,128} ${USER} `,
    `htpasswd -[a-zA-Z]{0,2}(?:nB?b|bB?n)B? ${USER} `,
    "::add-mask::",
    `rabbitmqctl (?:add_user|change_password) ${USER}${QUOTE}? `,
    `ConvertTo-SecureString (?:-String )?(?=${QUOTE})`,
    raw`echo (?:-n )?(?=[^\s|]{3,128} ?\| ?(?:sudo -S|[^\n|]{0,120}--password-stdin))`,
    raw`echo ${USER}:(?=[^\s|]{3,128} ?\| ?(?:sudo )?chpasswd)`,
  ].join("|"),
  "g",
);

const SETTING_COMMAND =
  raw`ENV|#define(?= \w{1,64} {1,32}[\\"])` +
  raw`|set(?:x|_header| -[gxU]{1,3}|(?<=(?:config|configure|secrets?) set))`;

/** A name and then its value, after `ENV`, `#define`, `aws configure set` and the like. Group 1 is the name. */
export const SETTING = new RegExp(
  raw`(?:${SETTING_COMMAND}) ${QUOTE}?([\w./:-]{3,96})${QUOTE}? {1,32}(?:--body |-b )?(?![-=: ])${NO_PROSE}`,
  "g",
);

/** A line of a config for Redis, OpenLDAP, keepalived or Gradle. In the middle of a line, these words are prose. */
export const DIRECTIVE = new RegExp(
  raw`${anyOf(raw`requirepass masterauth bindpw rootpw auth_pass (?:store|key)Password(?=[\x20\t][\\"'])`)}` +
    raw`(?<=(?:^|[\n\t"'→+#]|\\[nt]|CONFIG SET|config set) {0,16}\w{6,13})[ \t]{1,16}(?![-=: \t])${NO_PROSE}` +
    raw`|sentinel auth-pass [\w.-]{1,64} `,
  "g",
);

const ORACLE_CLIENT = raw`(?:sqlplus|sqlldr|expdp|impdp|rman target)(?: -\w{1,8}){0,4} (?:userid=)?|oracle:(?:thin|oci):`;
const ORACLE_USER = raw`${QUOTE}?[\w#]{1,30}/`;

/** Group 1 is the password in Oracle's `user/password`. Without what comes before, that is a path or a package. */
export const ORACLE_LOGIN = new RegExp(
  raw`/(?:(?<=(?:${ORACLE_CLIENT})${ORACLE_USER})|(?<=(?:conn(?:ect)?|CONN(?:ECT)?)[ (]${ORACLE_USER})(?=[^\s@]{3,64}@))` +
    raw`([^\s@/"'\x60\\]{3,64})(?![^\s@"'\x60\\])`,
  "g",
);
