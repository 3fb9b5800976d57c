package probe

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
)

// checkGRPC calls the standard health service without TLS, as the kubelet's gRPC probe does.
func checkGRPC(ctx context.Context, u *url.URL) error {
	conn, err := grpc.NewClient("passthrough:///"+u.Host,
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(), grpc.WithUserAgent(userAgent))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()

	service := strings.TrimPrefix(u.Path, "/")
	response, err := health.NewHealthClient(conn).Check(ctx, &health.HealthCheckRequest{Service: service})
	switch code := status.Code(err); {
	case code == codes.DeadlineExceeded:
		return context.DeadlineExceeded
	case code == codes.Unimplemented:
		return fmt.Errorf("it does not implement %s", health.Health_ServiceDesc.ServiceName)
	case code == codes.NotFound:
		return fmt.Errorf("its health service does not know %q", service)
	case err != nil:
		return fmt.Errorf("%s: %s", code, status.Convert(err).Message())
	case response.GetStatus() != health.HealthCheckResponse_SERVING:
		return fmt.Errorf("it is %s", response.GetStatus())
	}
	return nil
}
