package wire

import (
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"
)

func TestDateTimeParameterKeepsItsOffset(t *testing.T) {
	const moment = "\xe8\x07\x01\x02\x03\x04\x05\x00\x00\x00\x00"
	for offset, want := range map[string]string{
		"":         "2024-01-02 03:04:05",
		"\x78\x00": "2024-01-02 03:04:05+02:00",
		"\x6a\xff": "2024-01-02 03:04:05-02:30",
	} {
		got := dateTimeParam(mysql.MYSQL_TYPE_DATETIME, decoder{rest: []byte(moment + offset)})
		if got.String() != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}
