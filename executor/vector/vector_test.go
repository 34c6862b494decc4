package vector

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/decimal"
	"github.com/percolite/percolite/sql/value/temporal"
)

func TestVectorsGiveBackTheirValues(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	kinds := []func(n int64) value.Value{
		value.Int,
		func(n int64) value.Value { return value.Int(math.MinInt64 + n) },
		func(n int64) value.Value { return value.Int(math.MaxInt64 - n) },
		func(n int64) value.Value { return value.Int(-n << 20) },
		func(n int64) value.Value { return value.Uint(math.MaxInt64 + uint64(n)) },
		func(n int64) value.Value { return value.Double(-float64(n)) },
		func(n int64) value.Value { return value.Decimal(decimal.New(n, 2)) },
		func(n int64) value.Value { return value.Decimal(decimal.FromUint(math.MaxUint64 - uint64(n))) },
		func(n int64) value.Value { return value.Date(temporal.DateTime{Year: int(n % 9999), Month: 1, Day: 1}) },
		func(n int64) value.Value { return value.Text(strconv.FormatInt(n, 10)[1:]) },
		func(n int64) value.Value { return value.Bytes(strconv.FormatInt(n, 36)) },
		func(int64) value.Value { return value.Null },
	}
	for round := range 600 {
		var want []value.Value
		var whole Builder
		spread := []int64{1, 254, 255, 256, 65535, 65536, 1 << 33}[round%7]
		for range 1 + random.IntN(2) {
			var part Builder
			kind := kinds[random.IntN(len(kinds))]
			for range random.IntN(2 * maxShared) {
				v := kind(random.Int64N(spread + 1))
				if random.IntN(10) == 0 {
					v = value.Null
				}
				part.Add(v)
				want = append(want, v)
			}
			whole.AddAll(part.Vector)
		}
		whole.Trim()
		packed := Pack(whole.Vector)
		unpacked := packed.Gather(0, nil, make([]int64, len(want)))
		for row, v := range want {
			if got := unpacked.At(row); got != v || packed.Cell(row) != whole.Cells[row] {
				t.Fatalf("round %d: row %d is %v, and was %v", round, row, got, v)
			}
		}
	}
}
