package stats

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"hash/maphash"
	"time"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/optimize"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// A record is a table's statistics as they are stored, in JSON, under its ID.
type record struct {
	Rows    float64
	Columns map[uint32]columnRecord
}

type columnRecord struct {
	DistinctShare, Distinct float64
	// Nulls is the number of quantiles that are NULL, and Quantiles the rest in stored form.
	Nulls     int
	Quantiles [][]byte
}

func keyOf(id uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{catalog.KeyspaceStatistics}, id)
}

// write stores a table's record, or deletes it if encoded is nil.
func (k *Keeper) write(ctx context.Context, id uint64, encoded []byte) error {
	return txn.Transact(ctx, k.store, func(tx txn.Txn) error {
		key := keyOf(id)
		if _, err := tx.GetLocked(key, txn.Read{Intent: txn.ForUpdate}); err != nil {
			return err
		}
		if encoded == nil {
			return tx.Delete(key)
		}
		return tx.Put(key, encoded)
	})
}

func (k *Keeper) forget(ctx context.Context, id uint64) error { return k.write(ctx, id, nil) }

func (k *Keeper) save(ctx context.Context, t *catalog.Table, statistics *optimize.TableStatistics) error {
	r := record{Rows: statistics.Rows, Columns: map[uint32]columnRecord{}}
	for _, column := range t.Columns {
		described := statistics.Columns[column.ID]
		if described == nil {
			continue
		}
		stored := columnRecord{DistinctShare: described.DistinctShare, Distinct: described.Distinct}
		for _, v := range described.Quantiles {
			if v.IsNull() {
				stored.Nulls++
			} else {
				stored.Quantiles = append(stored.Quantiles, value.AppendStored(nil, v, column.Type))
			}
		}
		r.Columns[column.ID] = stored
	}
	encoded, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return k.store.Change(ctx, subject, func() error {
		k.loaded[t.ID] = maphash.Bytes(recordSeed, encoded)
		return k.write(ctx, t.ID, encoded)
	})
}

// The records are a subject, so a server that only reads a table learns of its growth.
const subject = "statistics"

var recordSeed = maphash.MakeSeed()

// load takes up the records that have changed since it last ran.
func (k *Keeper) load(ctx context.Context) error {
	return txn.Transact(ctx, k.store, func(tx txn.Txn) error {
		span := txn.Span{Start: []byte{catalog.KeyspaceStatistics}, End: []byte{catalog.KeyspaceStatistics + 1}}
		records, err := tx.Scan(span, false, txn.Read{})
		if err != nil {
			return err
		}
		defer records.Close()
		loaded := map[uint64]uint64{}
		for records.Next() {
			id := binary.BigEndian.Uint64(records.Key()[1:])
			loaded[id] = maphash.Bytes(recordSeed, records.Value())
			if loaded[id] != k.loaded[id] {
				k.takeUp(id, records.Value())
			}
		}
		k.loaded = loaded
		return records.Err()
	})
}

// takeUp makes a stored record current. It decodes that of a table which is in use, or gone.
func (k *Keeper) takeUp(id uint64, encoded []byte) {
	if _, inUse := k.tables.Load(id); inUse || !k.schemas.Schema().HasTable(id) {
		k.tables.Store(id, k.restore(id, encoded))
	} else {
		k.unread.Store(id, bytes.Clone(encoded))
	}
}

// restore decodes a stored record. One that cannot be read, or whose table is gone, is left to the background.
func (k *Keeper) restore(id uint64, encoded []byte) *tableState {
	state, statistics := &tableState{}, &optimize.TableStatistics{}
	var r record
	if t := k.schemas.Schema().TableByID(id); t != nil && json.Unmarshal(encoded, &r) == nil {
		statistics = r.statistics(t)
		state.counted.Store(true)
	} else {
		k.wakeUp()
	}
	state.published.Store(statistics)
	state.rows.Store(int64(statistics.Rows))
	state.sampled.Store(int64(statistics.Rows))
	state.stored.Store(true)
	return state
}

func (r *record) statistics(t *catalog.Table) *optimize.TableStatistics {
	statistics := &optimize.TableStatistics{Rows: r.Rows, Columns: map[uint32]*optimize.ColumnStatistics{}}
	for _, column := range t.Columns {
		stored, ok := r.Columns[column.ID]
		if !ok {
			continue
		}
		described := &optimize.ColumnStatistics{DistinctShare: stored.DistinctShare, Distinct: stored.Distinct}
		described.Quantiles = make([]value.Value, stored.Nulls)
		for _, quantile := range stored.Quantiles {
			if v, err := value.DecodeStored(string(quantile), column.Type, time.UTC); err == nil {
				described.Quantiles = append(described.Quantiles, v)
			}
		}
		statistics.Columns[column.ID] = described
	}
	return statistics
}
