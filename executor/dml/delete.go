package dml

import (
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

type deletion struct {
	runner
	joined  bool
	targets []*deleteTarget
}

type deleteTarget struct {
	*target
	deleted int64
}

func newDelete(r runner, p *plan.Delete) *deletion {
	r.ignore = p.Ignore
	d := &deletion{runner: r, joined: p.Joined}
	for _, t := range p.Targets {
		d.targets = append(d.targets, &deleteTarget{target: r.newTarget(t)})
	}
	return d
}

func (d *deletion) Run() (result value.Result, err error) {
	d.begin()
	for _, t := range d.targets {
		t.writer.Begin(d.runtime.Txn)
		t.deleted = 0
	}
	if err := d.eachSourceRow(d); err != nil {
		return result, err
	}
	for _, t := range d.targets {
		result.AffectedRows += uint64(t.deleted)
		d.stmt.Tables.RecordChanges(t.Table, t.deleted, -t.deleted)
	}
	return result, nil
}

func (d *deletion) handleRow() error {
	if err := d.stmt.Eval.Escalated(); err != nil {
		return err
	}
	for _, t := range d.targets {
		if err := d.deleteTarget(t); err != nil {
			return err
		}
	}
	return nil
}

func (d *deletion) deleteTarget(t *deleteTarget) error {
	if d.joined && t.env.Slots[t.KeySlot].IsNull() {
		return nil
	}
	copy(t.old, t.row)
	// A join may yield the row again, and a cascade may have changed or removed it.
	if d.joined || t.writer.Disturbed() {
		if exists, err := t.writer.Reread(t.old); !exists || err != nil {
			return err
		}
	}
	if exists, err := t.beforeDelete(); !exists {
		return err
	}
	if done, err := d.attempt(func() error { return t.writer.Delete(t.old) }); !done {
		return err
	}
	t.deleted++
	return t.fire(parse.AfterDelete, t.old, nil)
}
