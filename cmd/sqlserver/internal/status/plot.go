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
	Title, Span string
	scale
	Lines []line
}

type line struct {
	Name, Latest string
	Path         string // for an SVG path, with a gap wherever the figure is unknown
}

type series struct {
	name    string
	measure measure
}

// A scale has its labels, and puts a figure between 0 and 1.
type scale struct {
	Top, Middle, Bottom string
	height              func(float64) float64
	format              func(float64) string
}

func plotsOf(samples []sample) []plot {
	const statements, commits = "statement_duration_seconds", "commit_duration_seconds"
	throughput := []series{{"statements", rateOf(statements)}, {"commits", rateOf(commits)},
		{"errors", rateOf("statement_errors_total")}}
	latency := []series{{"median", quantileOf(statements, 0.5)}, {"commit p99", quantileOf(commits, 0.99)},
		{"p99", quantileOf(statements, 0.99)}}
	contention := []series{{"lock waits", rateOf("lock_wait_seconds")}, {"conflicts", rateOf("write_conflicts_total")},
		{"deadlocks", rateOf("deadlocks_total")}}
	return []plot{
		newPlot("Throughput, per second", samples, rateScale(samples, throughput), throughput),
		newPlot("Latency", samples, latencyScale(), latency),
		newPlot("Contention, per second", samples, rateScale(samples, contention), contention),
	}
}

func rateScale(samples []sample, all []series) scale {
	peak := 1.0
	for _, s := range all {
		for i := 1; i < len(samples); i++ {
			v, _ := s.measure(samples[i-1], samples[i])
			peak = max(peak, v)
		}
	}
	top := roundUp(peak)
	return scale{formatCount(top), formatCount(top / 2), "0", func(v float64) float64 { return v / top }, formatCount}
}

// latencyScale is logarithmic, so that one slow statement does not flatten the rest.
func latencyScale() scale {
	return scale{"10 s", "10 ms", "10 µs", func(v float64) float64 {
		return min(max(math.Log10(v/10e-6)/6, 0), 1)
	}, formatSeconds}
}

func newPlot(title string, samples []sample, scale scale, all []series) plot {
	span := time.Minute
	if len(samples) > 0 {
		span += min(samples[len(samples)-1].at.Sub(samples[0].at).Truncate(time.Minute), historySpan-span)
	}
	p := plot{Title: title, Span: fmt.Sprintf("%.0f min", span.Minutes()), scale: scale}
	for _, s := range all {
		p.Lines = append(p.Lines, s.trace(samples, span, scale))
	}
	return p
}

func (s series) trace(samples []sample, span time.Duration, scale scale) line {
	const nothing = "–"
	l, drawing := line{Name: s.name, Latest: nothing}, false
	var path strings.Builder
	for i := 1; i < len(samples); i++ {
		v, known := s.measure(samples[i-1], samples[i])
		age := samples[len(samples)-1].at.Sub(samples[i].at)
		x, y := plotWidth*(1-age.Seconds()/span.Seconds()), plotHeight*(1-scale.height(v))
		l.Latest = nothing
		if known {
			if !drawing {
				fmt.Fprintf(&path, "M%.1f %.1f", x, y)
			}
			fmt.Fprintf(&path, "L%.1f %.1f", x, y)
			l.Latest = scale.format(v)
		}
		drawing = known
	}
	l.Path = path.String()
	return l
}

// roundUp returns the least of 1, 2 or 5 times a power of ten that reaches v.
func roundUp(v float64) float64 {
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
