package sysvar

import "github.com/percolite/percolite/sql/value"

// fullText holds the variables that say which words a new full-text index holds. Each index keeps the values that
// it was made with, so the sizes can be set at any time, and not only at a start as in MySQL.
var fullText = []*Variable{
	global("innodb_ft_min_token_size", between(0, 16), count(3)),
	global("innodb_ft_max_token_size", between(10, 84), count(84)),
	global("ngram_token_size", between(1, 10), count(2)),
	both("innodb_ft_enable_stopword", onOff, on),
	both("innodb_ft_user_stopword_table", anyText.orNull(), value.Null),
	global("innodb_ft_server_stopword_table", anyText.orNull(), value.Null),
	fact("ft_boolean_syntax", anyText, text(`+ -><()~*:""&|`)).pin(),
}
