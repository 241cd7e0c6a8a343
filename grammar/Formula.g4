// A model formula, with the operators of R at their precedence. What an operator means, and where
// it may stand, is decided in workflow/formula.
grammar Formula;

formula : bars TILDE bars EOF;

// As in Pool.g4, one token of lookahead decides everything, and each rule from here to `interaction`
// is a chain of operands with left-associative operators between them.
bars : comparison (BAR comparison)*;

comparison : additive (COMPARISON additive)?;

additive : product ((PLUS | MINUS) product)*;

product : nesting ((STAR | SLASH) nesting)*;

nesting : interaction (IN interaction)*;

interaction : unary (COLON unary)*;

unary : (PLUS | MINUS) unary | atom (CARET unary)?;

atom : NUMBER | STRING | QUOTED_NAME | NAME arguments? | LPAREN bars RPAREN;

arguments : LPAREN (argument (COMMA argument)*)? RPAREN;

argument : bars (ASSIGN bars)?;

TILDE : '~';
BAR : '||' | '|';
COMPARISON : '==' | '!=' | '<=' | '>=' | '<' | '>';
ASSIGN : '=';
PLUS : '+';
MINUS : '-';
CARET : '^' | '**';
STAR : '*';
SLASH : '/';
IN : '%in%';
COLON : ':';
COMMA : ',';
LPAREN : '(';
RPAREN : ')';

NUMBER : ([0-9]+ ('.' [0-9]*)? | '.' [0-9]+) ([eE] [+-]? [0-9]+)?;
NAME : [\p{L}_.] [\p{L}\p{M}\p{N}_.]*;
QUOTED_NAME : '`' ~[`\r\n]+ '`';
STRING : '"' ~["\\\r\n]* '"' | '\'' ~['\\\r\n]* '\'';

SPACE : [ \t\r\n\u00A0\uFEFF]+ -> skip;
UNKNOWN : .;
