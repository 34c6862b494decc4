package temporal

import (
	"testing"
	"time"
)

func TestDayNumbersFollowTheCalendar(t *testing.T) {
	for day := time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() <= MaxDateYear; day = day.AddDate(0, 0, 13) {
		d := DateTimeOf(day)
		if want := int(day.Unix()/86400) + unixDayNumber; d.DayNumber() != want || DateOfDay(want) != d {
			t.Fatalf("%v is day %d, want %d, which is %v", d, d.DayNumber(), want, DateOfDay(want))
		}
	}
}
