package etcdproxy

import (
	"context"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Store is a connection to etcd.
type Store struct {
	etcd   *grpc.ClientConn
	loaded chan struct{}
}

// Dial connects to etcd, which need not be up yet, and loads it with objects. They come from Stored, and must be ones that the
// apiserver would otherwise create.
func Dial(etcdAddress string, objects []*mvccpb.KeyValue) (*Store, error) {
	etcd, err := grpc.NewClient("passthrough:///"+etcdAddress,
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(), grpc.WithDisableRetry(),
		grpc.WithStaticConnWindowSize(window), grpc.WithStaticStreamWindowSize(window),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 10 * time.Millisecond, Multiplier: 1.2, MaxDelay: 100 * time.Millisecond},
			MinConnectTimeout: time.Minute,
		}),
		grpc.WithDefaultCallOptions(grpc.ForceCodecV2(codec{}), grpc.WaitForReady(true), grpc.MaxCallRecvMsgSize(maxMessage)))
	if err != nil {
		return nil, fmt.Errorf("connecting to etcd: %w", err)
	}
	s := &Store{etcd: etcd, loaded: make(chan struct{})}
	go s.preload(objects)
	return s, nil
}

// Await returns once etcd is up and loaded.
func (s *Store) Await(ctx context.Context) error {
	select {
	case <-s.loaded:
	case <-ctx.Done():
	}
	_, err := etcdserverpb.NewMaintenanceClient(s.etcd).Status(ctx, &etcdserverpb.StatusRequest{}, decoded())
	return err
}

// Close ends the connection.
func (s *Store) Close() {
	_ = s.etcd.Close()
	<-s.loaded
}

// decoded is for a store's own calls, which are messages and not frames.
func decoded() grpc.CallOption { return grpc.ForceCodecV2(encoding.GetCodecV2(grpcproto.Name)) }

// Stored returns a resource's objects as etcd holds them.
func (s *Store) Stored(ctx context.Context, resource schema.GroupResource) ([]*mvccpb.KeyValue, error) {
	key := prefix(resource)
	// The prefix ends in a slash, and "0" is the next character in ASCII.
	request := &etcdserverpb.RangeRequest{Key: []byte(key), RangeEnd: []byte(key[:len(key)-1] + "0")}
	response, err := etcdserverpb.NewKVClient(s.etcd).Range(ctx, request, decoded())
	if err != nil {
		return nil, fmt.Errorf("reading %s from etcd: %w", key, err)
	}
	return response.Kvs, nil
}

// preload stores objects, each at a revision of its own as the apiserver would, and then lets the apiserver's calls through.
func (s *Store) preload(objects []*mvccpb.KeyValue) {
	defer close(s.loaded)
	client := etcdserverpb.NewKVClient(s.etcd)
	for _, object := range objects {
		// It waits for etcd, and Close ends it.
		if _, err := client.Put(context.Background(), &etcdserverpb.PutRequest{Key: object.Key, Value: object.Value}, decoded()); err != nil {
			return // the apiserver creates what is missing
		}
	}
}
