package main

import (
	"slices"
	"strings"
	"testing"
)

func TestOptionValues(t *testing.T) {
	for line, want := range map[string]string{
		`a=77#c`: "77", `a = x y  # c`: "x y", `a="x # y" # c`: "x # y", `a='x"#'`: `x"#`, `a="x\"#y"`: `x"#y`,
		`a=x;y`: "x;y", `a=x\sy\\z\q`: `x y\z\q`, `a=`: "", `a="`: `"`, `a=b=c`: "b=c",
	} {
		got, err := parseOptionFile("[server] # c\n" + line)
		if err != nil || !slices.Equal(got, []option{{"a", want, true}}) {
			t.Errorf("%s: got %+v and %v, want %q", line, got, err, want)
		}
	}
}

// Whatever a file holds, a setting appended to it is the last.
func FuzzOptionFile(f *testing.F) {
	f.Add("[mysqld]\na='b\\\n[client]\r\n;c")
	f.Fuzz(func(t *testing.T, contents string) {
		options, err := parseOptionFile(contents + "\n[mysqld-8.4]\nlast = 1")
		if err != nil {
			if strings.Contains(err.Error(), "\n") {
				t.Errorf("the error has two lines: %v", err)
			}
		} else if options[len(options)-1] != (option{"last", "1", true}) {
			t.Errorf("got %+v", options)
		}
	})
}
