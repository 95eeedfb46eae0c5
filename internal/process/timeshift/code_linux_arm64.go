package timeshift

import "encoding/binary"

const clockGettime = "__kernel_clock_gettime"

// shiftedClockGettime makes the system call, and adds the clock's offset to its result. w0 is the clock, and x1 points to the result.
var shiftedClockGettime = instructions(
	0x2a0003e2, // mov w2, w0
	0xd2800e28, // mov x8, SYS_clock_gettime
	0xd4000001, // svc 0
	0xb50001a0, // cbnz x0, done
	0xf1001c5f, // cmp x2, 7
	0x54000168, // b.hi done
	0x10000183, // adr x3, table
	0xf8627863, // ldr x3, [x3, x2, lsl 3]
	0xa9401424, // ldp x4, x5, [x1]
	0x8b050063, // add x3, x3, x5
	0xd2994006, // mov x6, 0xca00
	0xf2a77346, // movk x6, 0x3b9a, lsl 16
	0x9ac60867, // udiv x7, x3, x6
	0x9b068ce5, // msub x5, x7, x6, x3
	0x8b070084, // add x4, x4, x7
	0xa9001424, // stp x4, x5, [x1]
	0xd65f03c0, // done: ret
)

// jumpBy returns code that jumps to a distance from its own start. Its first instruction, bti c, lets it be called through a pointer.
func jumpBy(distance int64) []byte {
	return instructions(0xd503245f, 0x14000000|uint32((distance-4)/4)&0x3ffffff)
}

func instructions(words ...uint32) []byte {
	code, _ := binary.Append(nil, binary.LittleEndian, words) // its size is fixed
	return code
}
