// Reads a JSON list of scripts, and writes for each its first error under the PL/SQL grammar.
const { antlr4tsSQL, SQLDialect } = require("antlr4ts-sql");

const grammar = new antlr4tsSQL(SQLDialect.PLSQL);
const firstErrors = JSON.parse(require("fs").readFileSync(0, "utf8")).map((script) => {
  const errors = [];
  const listeners = [{ syntaxError: (_, __, line, ___, text) => errors.push(`${line}: ${text}`) }];
  grammar.getParser(grammar.getTokens(script, listeners), listeners).sql_script();
  return errors.length ? errors[0].slice(0, 200) : null;
});
console.log(JSON.stringify(firstErrors));
