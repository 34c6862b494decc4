package status

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// The area of a plot's lines, in the units of its SVG.
const plotWidth, plotHeight = 320, 120

// A plot is some figures over the span of the history.
type plot struct {
	Title       string
	Top, Middle string // the labels of the scale
	Lines       []line
}

type line struct {
	Name, Latest string
	Path         string // for an SVG path, with a gap wherever the figure is unknown
}

type series struct {
	name    string
	measure measure
}

func plotsOf(samples []sample) []plot {
	const statements, commits = "statement_duration_seconds", "commit_duration_seconds"
	return []plot{
		newPlot("Throughput, per second", samples, formatCount,
			series{"statements", rateOf(statements)}, series{"commits", rateOf(commits)}, series{"errors", rateOf("statement_errors_total")}),
		newPlot("Latency", samples, formatSeconds,
			series{"median", quantileOf(statements, 0.5)}, series{"commit p99", quantileOf(commits, 0.99)}, series{"p99", quantileOf(statements, 0.99)}),
		newPlot("Contention, per second", samples, formatCount,
			series{"lock waits", rateOf("lock_wait_seconds")}, series{"conflicts", rateOf("write_conflicts_total")}, series{"deadlocks", rateOf("deadlocks_total")}),
	}
}

func newPlot(title string, samples []sample, format func(float64) string, all ...series) plot {
	peak := 0.0
	for _, s := range all {
		for i := 1; i < len(samples); i++ {
			v, _ := s.measure(samples[i-1], samples[i])
			peak = max(peak, v)
		}
	}
	top := roundUp(peak)
	p := plot{Title: title, Top: format(top), Middle: format(top / 2)}
	for _, s := range all {
		p.Lines = append(p.Lines, s.trace(samples, top, format))
	}
	return p
}

func (s series) trace(samples []sample, top float64, format func(float64) string) line {
	const nothing = "–"
	l, drawing := line{Name: s.name, Latest: nothing}, false
	var path strings.Builder
	for i := 1; i < len(samples); i++ {
		v, known := s.measure(samples[i-1], samples[i])
		age := samples[len(samples)-1].at.Sub(samples[i].at)
		x, y := plotWidth*(1-age.Seconds()/historySpan.Seconds()), plotHeight*(1-v/top)
		if l.Latest = nothing; known {
			if !drawing {
				fmt.Fprintf(&path, "M%.1f %.1f", x, y)
			}
			fmt.Fprintf(&path, "L%.1f %.1f", x, y)
			l.Latest = format(v)
		}
		drawing = known
	}
	l.Path = path.String()
	return l
}

// roundUp returns the least of 1, 2 or 5 times a power of ten that reaches v.
func roundUp(v float64) float64 {
	if v <= 0 {
		return 1
	}
	power := math.Pow(10, math.Floor(math.Log10(v)))
	for _, step := range []float64{1, 2, 5} {
		if step*power >= v {
			return step * power
		}
	}
	return 10 * power
}

func threeDigits(v float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func formatCount(v float64) string {
	if v >= 1000 {
		return threeDigits(v/1000) + "k"
	}
	return threeDigits(math.Round(v*10) / 10)
}

func formatSeconds(v float64) string {
	switch {
	case v == 0:
		return "0 s"
	case v < 1e-3:
		return threeDigits(v*1e6) + " µs"
	case v < 1:
		return threeDigits(v*1e3) + " ms"
	case v < 60:
		return threeDigits(v) + " s"
	}
	return (time.Duration(v) * time.Second).String()
}

func formatBytes(v float64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for ; v >= 1000 && len(units) > 1; units = units[1:] {
		v /= 1024
	}
	return threeDigits(v) + " " + units[0]
}
