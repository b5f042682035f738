using Grpc.AspNetCore.Server.Model;
using Grpc.Core;

namespace DryadNet.Cluster;

/// <summary>Binds methods to their handlers, in place of the code that protoc would generate.</summary>
internal sealed class RpcRoutes(Action<RpcRoutes> map) : IServiceMethodProvider<RpcRoutes.Service>
{
    private ServiceMethodProviderContext<Service> _context = null!;

    public void OnServiceMethodDiscovery(ServiceMethodProviderContext<Service> context)
    {
        _context = context;
        map(this);
    }

    public void Unary<TRequest, TReply>(Method<TRequest, TReply> method, Func<TRequest, TReply> handle)
        where TRequest : class
        where TReply : class => Unary(method, request => Task.FromResult(handle(request)));

    public void Unary<TRequest, TReply>(Method<TRequest, TReply> method, Func<TRequest, Task<TReply>> handle)
        where TRequest : class
        where TReply : class => _context.AddUnaryMethod(method, [], (_, request, _) => handle(request));

    public void Unary<TRequest, TReply>(Method<TRequest, TReply> method, Func<TRequest, CancellationToken, Task<TReply>> handle)
        where TRequest : class
        where TReply : class => _context.AddUnaryMethod(method, [], (_, request, call) => handle(request, call.CancellationToken));

    public void Download<TRequest, TReply>(
        Method<TRequest, TReply> method,
        Func<TRequest, IServerStreamWriter<TReply>, CancellationToken, Task> handle
    )
        where TRequest : class
        where TReply : class =>
        _context.AddServerStreamingMethod(method, [], (_, request, replies, call) => handle(request, replies, call.CancellationToken));

    public void Upload<TRequest, TReply>(
        Method<TRequest, TReply> method,
        Func<IAsyncStreamReader<TRequest>, CancellationToken, Task<TReply>> handle
    )
        where TRequest : class
        where TReply : class =>
        _context.AddClientStreamingMethod(method, [], (_, requests, call) => handle(requests, call.CancellationToken));

    public void Duplex<TRequest, TReply>(
        Method<TRequest, TReply> method,
        Func<IAsyncStreamReader<TRequest>, IServerStreamWriter<TReply>, CancellationToken, Task> handle
    )
        where TRequest : class
        where TReply : class =>
        _context.AddDuplexStreamingMethod(method, [], (_, requests, replies, call) => handle(requests, replies, call.CancellationToken));

    /// <summary>The service type that gRPC asks for. The handlers hold all state.</summary>
    internal sealed class Service;
}
