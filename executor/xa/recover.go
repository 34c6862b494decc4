package xa

import (
	"encoding/binary"
	"fmt"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
)

// The store knows a branch by this id, which is on disk:
//
//	| format: 8 | size of the global part: 1 | global part | branch part |
//
// As in MySQL, two XIDs that differ only in format cannot both be in use, so the claim is the id without it.
const formatSize = 8

func claimOf(xid parse.XID) string {
	return string([]byte{byte(len(xid.Global))}) + xid.Global + xid.Branch
}

func idOf(xid parse.XID) string {
	return string(binary.BigEndian.AppendUint64(nil, uint64(xid.Format))) + claimOf(xid)
}

func xidOf(id string) (parse.XID, error) {
	if len(id) <= formatSize || int(id[formatSize]) >= len(id)-formatSize {
		return parse.XID{}, fmt.Errorf("the id of a prepared transaction is damaged: %x", id)
	}
	size, parts := id[formatSize], id[formatSize+1:]
	return parse.XID{Global: parts[:size], Branch: parts[size:], Format: int64(binary.BigEndian.Uint64([]byte(id)))}, nil
}

// Recover is XA RECOVER.
func (x Statements) Recover(r *execute.Request, n *parse.XARecover) error {
	ids, err := x.Store.PreparedBranches(r.Stmt.Context())
	if err != nil {
		return err
	}
	var rows [][]value.Value
	for _, id := range ids {
		xid, err := xidOf(id)
		if err != nil {
			return err
		}
		// An XID is bytes, which must reach the client as they are.
		data := value.Bytes(xid.Global + xid.Branch)
		if n.InHex {
			data = value.Text(fmt.Sprintf("0x%X", data.Str()))
		}
		rows = append(rows, []value.Value{
			value.Int(xid.Format), value.Int(int64(len(xid.Global))), value.Int(int64(len(xid.Branch))), data,
		})
	}
	number := &value.Type{Code: value.TypeBigInt, Length: 12, NotNull: true}
	return r.Reply([]value.ResultColumn{
		{Name: "formatID", Type: number}, {Name: "gtrid_length", Type: number}, {Name: "bqual_length", Type: number},
		{Name: "data", Type: value.VarcharType(258, value.CollationDefault).WithNotNull(true)},
	}, rows)
}
