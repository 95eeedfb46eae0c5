package isolate

import (
	"errors"
	"fmt"
	"syscall"
	"unsafe"
)

// openCluster makes every address local, and hands the owner the sockets at which the program's calls to a cluster then arrive.
func openCluster(ports []int) error {
	if err := withSocketOf(syscall.AF_NETLINK, syscall.SOCK_RAW, routeAllToLoopback); err != nil {
		return fmt.Errorf("adding a route: %w", err)
	}
	err := withSocketOf(syscall.AF_INET, syscall.SOCK_DGRAM, func(fd int) error {
		return errors.Join(syscall.Bind(fd, &syscall.SockaddrInet4{Addr: localhost, Port: 53}), sendToOwner(fd))
	})
	for _, port := range ports {
		err = errors.Join(err, withSocket(func(fd int) error { return listen(fd, [4]byte{}, port) }))
	}
	return err
}

// routeAllToLoopback does what "ip route add local default dev lo" does.
func routeAllToLoopback(fd int) error {
	const loopbackIndex = 1
	var request struct {
		syscall.NlMsghdr
		syscall.RtMsg
		attribute syscall.RtAttr
		device    uint32
	}
	request.NlMsghdr = syscall.NlMsghdr{Len: uint32(unsafe.Sizeof(request)), Type: syscall.RTM_NEWROUTE, Flags: syscall.NLM_F_REQUEST | syscall.NLM_F_CREATE | syscall.NLM_F_ACK}
	request.RtMsg = syscall.RtMsg{Family: syscall.AF_INET, Table: syscall.RT_TABLE_LOCAL, Protocol: syscall.RTPROT_BOOT, Scope: syscall.RT_SCOPE_HOST, Type: syscall.RTN_LOCAL}
	request.attribute, request.device = syscall.RtAttr{Len: syscall.SizeofRtAttr + 4, Type: syscall.RTA_OIF}, loopbackIndex
	if _, err := syscall.Write(fd, unsafe.Slice((*byte)(unsafe.Pointer(&request)), unsafe.Sizeof(request))); err != nil {
		return err
	}
	var reply struct { // the kernel has answered by the time that the write returns
		syscall.NlMsghdr
		syscall.NlMsgerr
	}
	if _, err := syscall.Read(fd, unsafe.Slice((*byte)(unsafe.Pointer(&reply)), unsafe.Sizeof(reply))); err != nil {
		return err
	}
	if reply.Error != 0 {
		return syscall.Errno(-reply.Error)
	}
	return nil
}
