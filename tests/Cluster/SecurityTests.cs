using DryadNet.Protocol;
using Grpc.Core;
using Grpc.Net.Client;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(SharedCluster))]
public sealed class SecurityTests(SharedCluster shared)
{
    private readonly TestCluster _cluster = shared.Cluster;

    [Fact]
    public void WrongToken_IsRefusedByTheHead_AndTheMessageShowsNeitherToken()
    {
        var options = new DryadOptions { Token = "not-the-token" };

        string message = Assert.Throws<DryadException>(() => DryadContext.Create(_cluster.Url, options)).Message;
        (int code, _, string errors) = ChildProcess.Run(
            ChildProcess.Dryad("worker", "--scratch", _cluster.Folder["refused"]),
            new Dictionary<string, string>(_cluster.Variables) { ["DRYADNET_TOKEN"] = options.Token }
        );

        Assert.Contains("token is wrong", message);
        Assert.Equal((1, $"dryad: {message}\n"), (code, errors));
        Assert.DoesNotMatch($"{options.Token}|{_cluster.Token}", message + options + _cluster.Head.Errors + _cluster.Head.Output);
    }

    [Fact]
    public void EveryMethod_OfHeadAndWorker_NeedsTheToken()
    {
        (Type, string)[] daemons =
        [
            (typeof(HeadMethods), _cluster.Url),
            (typeof(ProgramMethods), _cluster.Url),
            (typeof(WorkerMethods), _cluster.Workers()[0].Url),
        ];
        foreach ((Type methods, string url) in daemons)
        {
            Assert.All(
                methods.GetFields().Select(field => (IMethod)field.GetValue(null)),
                method =>
                    Assert.Equal(
                        StatusCode.Unauthenticated,
                        Refusal(url, method, new() { { ProtocolVersion.Header, ProtocolVersion.Current } }).StatusCode
                    )
            );
        }
    }

    [Fact]
    public void AnotherProtocolVersion_IsRefusedWithBothVersions()
    {
        var token = new ClusterToken(_cluster.Token);
        using var head = new Connection(ServerAddress.OfHead(_cluster.Url, token));

        RpcException refusal = Refusal(
            _cluster.Url,
            HeadMethods.OpenSession,
            new() { { ClusterToken.Header, token.HeaderValue }, { ProtocolVersion.Header, "0.old" } }
        );

        Assert.True(Connection.IsRefusal(refusal));
        Assert.Matches($"^Version mismatch.*{ProtocolVersion.Current}.*0.old", head.Explain(refusal).Message);
    }

    private static RpcException Refusal(string url, IMethod method, Metadata headers)
    {
        using var channel = GrpcChannel.ForAddress(
            url,
            new()
            {
                HttpHandler = new SocketsHttpHandler { UseProxy = false },
                DisposeHttpClient = true,
            }
        );
        Method<Empty, Empty> call = Rpc.Method<Empty, Empty>(MethodType.Unary, method.ServiceName, method.Name);
        return Assert.Throws<RpcException>(() =>
            channel.CreateCallInvoker().BlockingUnaryCall(call, null, new CallOptions(headers), Empty.Value)
        );
    }
}
