package wire

import (
	"encoding/binary"
	"net"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// turnAway refuses a socket if the server has all that it may, logged in or not.
// As in MySQL, the error takes the greeting's place, and has no SQLSTATE.
func (s *Server) turnAway(socket net.Conn) bool {
	s.mu.Lock()
	open := len(s.conns)
	s.mu.Unlock()
	if s.config.MaxSockets == 0 || open < s.config.MaxSockets {
		return false
	}
	const message = "Too many connections"
	packet := binary.LittleEndian.AppendUint16([]byte{byte(3 + len(message)), 0, 0, 0, mysql.ERR_HEADER},
		mysql.ER_CON_COUNT_ERROR)
	_, _ = socket.Write(append(packet, message...)) // a new socket has room for it, and the close says the same
	_ = socket.Close()
	return true
}
