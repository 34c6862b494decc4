package percolite

import "flag"

// Vitess's collations link glog, which takes -v in the standard flag set. A program that defines
// its own -v would panic, so glog's becomes -glog-v. A flag set cannot forget a name, hence the copy.
func init() {
	old := flag.CommandLine
	renamed := flag.NewFlagSet(old.Name(), old.ErrorHandling())
	renamed.Usage = old.Usage
	old.VisitAll(func(f *flag.Flag) {
		name := f.Name
		if name == "v" {
			name = "glog-v"
		}
		renamed.Var(f.Value, name, f.Usage)
		renamed.Lookup(name).DefValue = f.DefValue
	})
	flag.CommandLine = renamed
}
