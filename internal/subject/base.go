package subject

import (
	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/subjectfile"
)

// build is what a Program runs.
type build struct {
	file      *subjectfile.File
	container *install.Container
}

// BeginAsBase has a program that has not been started run an earlier build, until LeaveBase. That build has the same manifest, in which
// the program's container has the given index.
func (p *Program) BeginAsBase(base *subjectfile.File, container int) {
	p.afterBase, p.File = build{p.File, p.Container}, base
	if p.Container != nil {
		p.Container = &base.Manifest.Containers[container]
	}
}

// LeaveBase has the next process be of the program's own build. As in a new pod, it finds none of the files of the one before.
func (p *Program) LeaveBase() error {
	err := p.Close()
	p.File, p.Container, p.Installation, p.volumes = p.afterBase.file, p.afterBase.container, nil, nil
	return err
}
