package spatial

import "strings"

// A Unit is one in which a length can be asked for.
type Unit struct {
	Name   string
	Metres float64
}

// Units are the linear ones of the EPSG's register.
var Units = []Unit{
	{"metre", 1}, {"kilometre", 1000}, {"centimetre", 0.01}, {"millimetre", 0.001}, {"German legal metre", 1.0000135965},
	{"foot", 0.3048}, {"yard", 0.9144}, {"fathom", 1.8288}, {"chain", 20.1168}, {"link", 0.201168},
	{"Statute mile", 1609.344}, {"nautical mile", 1852},
	{"US survey foot", 0.30480060960121924}, {"US survey link", 0.2011684023368047},
	{"US survey chain", 20.11684023368047}, {"US survey mile", 1609.3472186944375},
	{"Clarke's foot", 0.3047972654}, {"Clarke's yard", 0.9143917962},
	{"Clarke's link", 0.201166195164}, {"Clarke's chain", 20.1166195164},
	{"British foot (1865)", 0.30480083333333335}, {"British foot (1936)", 0.3048007491},
	{"British foot (Benoit 1895 A)", 0.3047997333333333}, {"British yard (Benoit 1895 A)", 0.9143992},
	{"British link (Benoit 1895 A)", 0.201167824}, {"British chain (Benoit 1895 A)", 20.1167824},
	{"British foot (Benoit 1895 B)", 0.30479973476327077}, {"British yard (Benoit 1895 B)", 0.9143992042898124},
	{"British link (Benoit 1895 B)", 0.2011678249437587}, {"British chain (Benoit 1895 B)", 20.116782494375872},
	{"British foot (Sears 1922)", 0.3047994715386762}, {"British yard (Sears 1922)", 0.9143984146160288},
	{"British link (Sears 1922)", 0.2011676512155263}, {"British chain (Sears 1922)", 20.116765121552632},
	{"British foot (Sears 1922 truncated)", 0.30479933333333337}, {"British yard (Sears 1922 truncated)", 0.914398},
	{"British link (Sears 1922 truncated)", 0.20116756}, {"British chain (Sears 1922 truncated)", 20.116756},
	{"Gold Coast foot", 0.3047997101815088},
	{"Indian foot", 0.30479951024814694}, {"Indian yard", 0.9143985307444408},
	{"Indian foot (1937)", 0.30479841}, {"Indian yard (1937)", 0.91439523},
	{"Indian foot (1962)", 0.3047996}, {"Indian yard (1962)", 0.9143988},
	{"Indian foot (1975)", 0.3047995}, {"Indian yard (1975)", 0.9143985},
}

// MetresIn returns the length of the unit with a name, in any case.
func MetresIn(name string) (metres float64, known bool) {
	for _, unit := range Units {
		if strings.EqualFold(unit.Name, name) {
			return unit.Metres, true
		}
	}
	return 0, false
}
