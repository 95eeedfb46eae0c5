package timeshift

import "encoding/binary"

const clockGettime = "__vdso_clock_gettime"

// shiftedClockGettime makes the system call, and adds the clock's offset to its result. edi is the clock, and rsi points to the result.
var shiftedClockGettime = []byte{
	0xb8, 0xe4, 0, 0, 0, // mov eax, SYS_clock_gettime
	0x0f, 0x05, // syscall
	0x85, 0xc0, 0x75, 0x29, // test eax, eax; jnz done
	0x83, 0xff, 0x07, 0x77, 0x24, // cmp edi, 7; ja done
	0x89, 0xff, // mov edi, edi
	0x48, 0x8d, 0x0d, tableOffset - 25, 0, 0, 0, // lea rcx, [table]
	0x48, 0x8b, 0x04, 0xf9, // mov rax, [rcx+rdi*8]
	0x48, 0x03, 0x46, 0x08, // add rax, [rsi+8]
	0x31, 0xd2, // xor edx, edx
	0xb9, 0x00, 0xca, 0x9a, 0x3b, // mov ecx, 1000000000
	0x48, 0xf7, 0xf1, // div rcx
	0x48, 0x01, 0x06, // add [rsi], rax
	0x48, 0x89, 0x56, 0x08, // mov [rsi+8], rdx
	0x31, 0xc0, // xor eax, eax
	0xc3, // done: ret
}

// jumpBy returns code that jumps to a distance from its own start.
func jumpBy(distance int64) []byte {
	return binary.LittleEndian.AppendUint32([]byte{0xe9}, uint32(distance-5))
}
