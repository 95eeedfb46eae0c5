package isolate

import (
	"errors"
	"fmt"
	"os"
	"path"
	"syscall"
	"unsafe"
)

// Advice says how to get private namespaces where they cannot be had.
const Advice = "On Ubuntu 24.04 and later, allow them with: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0; " +
	"elsewhere see user.max_user_namespaces, or give the container --security-opt seccomp=unconfined --security-opt apparmor=unconfined"

// Unshare sets attr to start a process in new namespaces. It is root in them, or it would lose its capabilities at once.
func Unshare(attr *syscall.SysProcAttr) error {
	attr.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS
	attr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	return nil
}

// Enter sets up the mounts and the network in the namespaces, and returns the folder that is to be the program's root.
// The goroutine that it starts runs until the process ends.
func Enter(dir string, spec Spec) (root string, err error) {
	syscall.CloseOnExec(ControlFD)
	root = path.Join(dir, "root")
	build := buildRoot
	if spec.Image != "" {
		build = buildImageRoot
	}
	if err := build(root, spec); err != nil {
		return "", fmt.Errorf("making its private mounts: %w", err)
	}
	err = withSocket(raiseLoopback)
	for _, forward := range spec.AllForwards() {
		err = errors.Join(err, withSocket(func(fd int) error { return listen(fd, localhost, forward.Port) }))
	}
	if len(spec.ClusterPorts) > 0 {
		err = errors.Join(err, openCluster(spec.ClusterPorts))
	}
	if err != nil {
		return "", fmt.Errorf("making its private network: %w", err)
	}
	if spec.Hostname != "" {
		if err := syscall.Sethostname([]byte(spec.Hostname)); err != nil {
			return "", fmt.Errorf("setting its hostname: %w", err)
		}
	}
	go serve()
	return root, nil
}

// SetUser follows Enter, and sets attr to start the program with the ids of spec. A user namespace that needs no privilege has
// only one id, so the program gets another namespace inside the supervisor's. So does an image's root, who then cannot change the mounts.
func SetUser(attr *syscall.SysProcAttr, spec Spec) {
	if spec.User == 0 && spec.Group == 0 && spec.Image == "" {
		return
	}
	// containerd and Docker let every user bind every port. Where /proc/sys is read-only, ports below 1024 stay closed.
	_ = os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0)
	attr.Cloneflags |= syscall.CLONE_NEWUSER
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: spec.User, Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: spec.Group, Size: 1}}
}

var localhost = [4]byte{127, 0, 0, 1}

func withSocket(use func(fd int) error) error {
	return withSocketOf(syscall.AF_INET, syscall.SOCK_STREAM, use)
}

func withSocketOf(family, kind int, use func(fd int) error) error {
	fd, err := syscall.Socket(family, kind|syscall.SOCK_NONBLOCK|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	return errors.Join(use(fd), syscall.Close(fd))
}

func raiseLoopback(fd int) error {
	request := struct { // a struct ifreq
		name  [syscall.IFNAMSIZ]byte
		flags uint16
		_     [22]byte
	}{name: [syscall.IFNAMSIZ]byte{'l', 'o'}, flags: syscall.IFF_UP | syscall.IFF_LOOPBACK | syscall.IFF_RUNNING}
	if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, uintptr(fd), syscall.SIOCSIFFLAGS, uintptr(unsafe.Pointer(&request))); errno != 0 {
		return errno
	}
	return nil
}

func listen(fd int, address [4]byte, port int) error {
	err := syscall.Bind(fd, &syscall.SockaddrInet4{Addr: address, Port: port})
	if err == nil {
		err = syscall.Listen(fd, 4096)
	}
	if err != nil {
		return fmt.Errorf("listening on the port %d: %w", port, err)
	}
	return sendToOwner(fd)
}

func sendToOwner(fd int) error {
	return syscall.Sendmsg(ControlFD, []byte{0}, syscall.UnixRights(fd), nil, 0)
}

// serve sends the owner a new socket for each byte that it receives, until there is an error.
func serve() {
	control := os.NewFile(ControlFD, "control")
	for err := error(nil); err == nil; {
		_, err = control.Read(make([]byte, 1))
		if err == nil {
			err = withSocket(sendToOwner)
		}
	}
	_ = control.Close()
}
