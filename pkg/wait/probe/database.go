package probe

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
)

// Each check takes a client's first step and reads one reply. None has credentials, so a server that
// asks for them is ready.

// maxReply bounds what is read of a reply.
const maxReply = 4096

// greetPostgres asks to start a session, as pg_isready does. Only the errors of the classes 53
// (insufficient resources) and 57 (starting, recovering, stopping) would meet every client.
func greetPostgres(conn net.Conn) error {
	const startup = "\x00\x03\x00\x00user\x00" + userAgent + "\x00\x00" // protocol 3.0
	if _, err := conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(4+len(startup))), startup...)); err != nil {
		return err
	}
	var head [5]byte
	if _, err := io.ReadFull(conn, head[:]); err != nil {
		return err
	}
	length := binary.BigEndian.Uint32(head[1:])
	switch {
	case length < 4, length > maxReply, head[0] != 'R' && head[0] != 'E':
		return errors.New("it does not answer as PostgreSQL does")
	case head[0] == 'R':
		return nil
	}
	body := make([]byte, length-4)
	if _, err := io.ReadFull(conn, body); err != nil {
		return err
	}
	fields := map[byte]string{}
	for field := range strings.FieldsFuncSeq(string(body), func(r rune) bool { return r == 0 }) {
		fields[field[0]] = field[1:]
	}
	if code := fields['C']; strings.HasPrefix(code, "53") || strings.HasPrefix(code, "57") {
		return fmt.Errorf("it says %q", fields['M'])
	}
	return nil
}

// greetMySQL reads the first packet: a handshake, or why the server takes no client from this host.
func greetMySQL(conn net.Conn) error {
	const handshake, refusal = 10, 0xff
	var head [5]byte // three bytes of length, the packet's number, and the first byte of its payload
	if _, err := io.ReadFull(conn, head[:]); err != nil {
		return err
	}
	length := binary.LittleEndian.Uint32(head[:])
	switch {
	case length < 3, length > maxReply, head[4] != handshake && head[4] != refusal:
		return errors.New("it does not answer as MySQL does")
	case head[4] == handshake:
		return nil
	}
	body := make([]byte, length-1)
	if _, err := io.ReadFull(conn, body); err != nil {
		return err
	}
	return fmt.Errorf("it says %q", body[2:]) // after the error's number
}

// greetRedis sends PING, which a server that is loading its data refuses.
func greetRedis(conn net.Conn) error {
	if _, err := io.WriteString(conn, "*1\r\n$4\r\nPING\r\n"); err != nil {
		return err
	}
	line, _, err := bufio.NewReaderSize(conn, maxReply).ReadLine()
	if err != nil {
		return err
	}
	switch word, _, _ := strings.Cut(string(line), " "); {
	case word == "+PONG", word == "-NOAUTH", word == "-NOPERM":
		return nil
	case strings.HasPrefix(word, "-"):
		return fmt.Errorf("it says %q", line[1:])
	default:
		return errors.New("it does not answer as Redis does")
	}
}
