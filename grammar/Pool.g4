// The Pool language. Line ends inside brackets, or after an operator or a comma, are removed
// between the lexer and the parser (see compiler/syntax/tokens.cpp).
grammar Pool;

program : NEWLINE* (statement NEWLINE+)* EOF;

statement
    : USE (NAME | STRING)                                            # useStatement
    | FACTOR NAME (ASSIGN (combination | STRING within?) | within)?  # factorStatement
    | DIM NAME ASSIGN label (COMMA label)*                           # dimStatement
    | DATA NAME subscripts? (ASSIGN STRING)? transforms?             # dataStatement
    | COLUMNS NAME subscripts origin?                                # columnsStatement
    | CONST NAME ASSIGN MINUS? NUMBER                                # constStatement
    | NAME subscripts? rightSide                                     # variableStatement
    ;

combination : NAME (COLON NAME)+;

within : IN (NAME | LPAREN label (COMMA label)* RPAREN);

label : NAME | STRING | NUMBER;

origin : transforms | ASSIGN call;

rightSide : TILDE call bounds? (censoring+ | correlation)? | ASSIGN expression;

bounds : IN LPAREN expression COMMA expression RPAREN;

// 'above', 'below' and 'by' are no keywords, so that they stay free as names.
censoring : CENSORED NAME expression;

correlation : CORRELATED NAME NAME;

subscripts : LBRACKET subscript (COMMA subscript)* RBRACKET;

subscript : NAME | STRING;

transforms : WITH transform (COMMA transform)*;

transform : NAME (LPAREN NAME RPAREN)?;

call : NAME arguments;

arguments : LPAREN (expression (COMMA expression)*)? RPAREN;

// One rule a level of precedence, so that one token of lookahead decides everything and an
// error is always reported at the first token that cannot be right.
expression : additive (COMPARISON additive)?;

additive : product ((PLUS | MINUS) product)*;

product : unary ((STAR | SLASH) unary)*;

unary : (PLUS | MINUS) unary | atom (CARET unary)?;

atom : NUMBER | STRING | NAME (subscripts | arguments)? | LPAREN expression RPAREN;

USE : 'use';
FACTOR : 'factor';
DIM : 'dim';
DATA : 'data';
COLUMNS : 'columns';
CONST : 'const';
WITH : 'with';
IN : 'in';
CENSORED : 'censored';
CORRELATED : 'correlated';

TILDE : '~';
COMPARISON : '==' | '!=' | '<=' | '>=' | '<' | '>';
ASSIGN : '=';
PLUS : '+';
MINUS : '-';
STAR : '*';
SLASH : '/';
CARET : '^';
COMMA : ',';
COLON : ':';
LPAREN : '(';
RPAREN : ')';
LBRACKET : '[';
RBRACKET : ']';

NUMBER : ([0-9]+ ('.' [0-9]*)? | '.' [0-9]+) ([eE] [+-]? [0-9]+)?;
NAME : [\p{L}_] [\p{L}\p{M}\p{N}_]*;
STRING : '"' (~["\r\n] | '""')* '"';

NEWLINE : '\n';
COMMENT : '#' ~[\n]* -> skip;
SPACE : [ \t\r\u00A0\uFEFF]+ -> skip;
UNKNOWN : .;
