package stage

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// removeEvents deletes the Events of each namespace in which a trial has had any. Each trial lists all Events of its plane several times,
// so it would otherwise take longer than the one before.
func (s *Session) removeEvents(ctx context.Context) error {
	if !s.RemovesEvents || s.Events == nil {
		return nil
	}
	recorded, _ := s.Events.All() // the Stage looks for gaps
	emptied := map[string]bool{}
	for _, event := range recorded {
		if emptied[event.Namespace] {
			continue
		}
		emptied[event.Namespace] = true
		if err := s.Plane.Client.DeleteAllOf(ctx, &corev1.Event{}, client.InNamespace(event.Namespace)); err != nil {
			return fmt.Errorf("removing the Events in %s: %w", event.Namespace, err)
		}
	}
	return nil
}
