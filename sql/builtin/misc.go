package builtin

import (
	"fmt"
	"math"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
)

const icuVersion = "73.2"

var miscFunctions = map[string]expr.Function{
	"format_bytes":     inUnits(byteUnits),
	"format_pico_time": inUnits(timeUnits),

	// MySQL rates every password 0 unless a component is installed, and there are none here.
	"validate_password_strength": strict1(asText, givesInt(10), func(string) int64 { return 0 }),

	"extractvalue": extractValue,
	"updatexml":    updateXML,
	// The regular expressions are a port of ICU's, with the data of this release.
	"icu_version": information(systemTextType(len(icuVersion)).WithNotNull(true),
		func(expr.Invocation) (value.Value, error) { return value.Text(icuVersion), nil }),
}

type sizeUnit struct {
	size float64
	name string
}

var (
	byteUnits = []sizeUnit{
		{1, "bytes"}, {1 << 10, "KiB"}, {1 << 20, "MiB"}, {1 << 30, "GiB"}, {1 << 40, "TiB"},
		{1 << 50, "PiB"}, {1 << 60, "EiB"},
	}
	timeUnits = []sizeUnit{
		{1, "ps"}, {1e3, "ns"}, {1e6, "us"}, {1e9, "ms"}, {1e12, "s"}, {60e12, "min"}, {3600e12, "h"}, {86400e12, "d"},
	}
)

// inUnits writes an amount in the largest unit of which it has at least one.
func inUnits(units []sizeUnit) expr.Function {
	return strict1(asDouble, givesString(fixedLength(11)), func(amount float64) string {
		unit := units[0]
		for _, larger := range units {
			if math.Abs(amount) >= larger.size {
				unit = larger
			}
		}
		amount /= unit.size
		switch {
		case unit == units[0]:
			return fmt.Sprintf("%*d %s", min(len(unit.name)+1, 4), int(amount), unit.name)
		case math.Abs(amount) >= 1e5:
			return fmt.Sprintf("%.2e %s", amount, unit.name)
		}
		return fmt.Sprintf("%.2f %s", amount, unit.name)
	})
}
