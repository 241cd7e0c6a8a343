// The Pool language. Line ends inside brackets, or after an operator or a comma, are removed
// between the lexer and the parser (see compiler/syntax/tokens.cpp).
grammar Pool;

// Words that are keywords only in some places, and names elsewhere. The lexer gives them as names.
tokens { AS, BY, ELSE, FUNCTION, INCREASING, METHOD, OPTIONAL, ORDERED, TO, WEIGHTED, WITHIN }

program : NEWLINE* (statement NEWLINE+)* EOF;

statement
    : USE (NAME | STRING)                                            # useStatement
    | FACTOR NAME levels? order? OPTIONAL?                           # factorStatement
    | DIM NAME ASSIGN label (TO NUMBER | (COMMA label)*)             # dimStatement
    | FUNCTION NAME LPAREN (NAME (COMMA NAME)*)? RPAREN ASSIGN expression  # functionStatement
    | DATA NAME subscripts? (ASSIGN STRING)? transforms? OPTIONAL?   # dataStatement
    | COLUMNS NAME subscripts origin?                                # columnsStatement
    | CONST NAME ASSIGN MINUS? NUMBER                                # constStatement
    | METHOD NAME                                                    # methodStatement
    | NAME subscripts? rightSide                                     # variableStatement
    ;

levels : ASSIGN (combination | STRING within?) | within;
order : ORDERED (BY label | AS label (COMMA label)*)?;
combination : NAME (COLON NAME)+;

within : IN (NAME | LPAREN label (COMMA label)* RPAREN);

label : NAME | STRING | NUMBER;

origin : transforms | ASSIGN call;

rightSide : TILDE law (ELSE law)? | ASSIGN expression (ELSE expression)?;
law : call bounds? (INCREASING | censoring+ | correlation)? (WEIGHTED BY expression)?;

bounds : IN LPAREN expression COMMA expression RPAREN;

// 'above', 'below' and 'by' are no keywords, so that they stay free as names.
censoring : CENSORED NAME expression;

correlation : CORRELATED NAME product (WITHIN NAME)?;

subscripts : LBRACKET subscript (COMMA subscript)* RBRACKET;

subscript : NAME (MINUS lag | subscripts)? | STRING | NUMBER;
lag : NAME | NUMBER;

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
