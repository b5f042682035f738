using System.Runtime.CompilerServices;
using Grpc.Core;

namespace DryadNet.Protocol;

/// <summary>Declares gRPC methods with MessagePack bodies.</summary>
internal static class Rpc
{
    public static Method<TRequest, TReply> Method<TRequest, TReply>(MethodType type, string service, [CallerMemberName] string name = "") =>
        new(type, service, name, Marshaller<TRequest>(), Marshaller<TReply>());

    public static Marshaller<T> Marshaller<T>() =>
        new(
            (message, context) =>
            {
                WireFormat.Write(context.GetBufferWriter(), message);
                context.Complete();
            },
            context => WireFormat.Read<T>(context.PayloadAsReadOnlySequence())
        );
}
