namespace DryadNet.Vertex;

/// <summary>The types whose state belongs to one process.</summary>
internal static class Unshippable
{
    /// <summary>What the type is, as in "a stream", or null if nothing speaks against the type itself.</summary>
    public static string? Reason(Type type)
    {
        if (type.IsPointer || type.IsFunctionPointer || type.IsByRef || type.IsByRefLike)
        {
            return "a pointer";
        }

        if (type.Lineage().Select(level => ByName(level.DefinitionName())).FirstOrDefault(reason => reason != null) is { } known)
        {
            return known;
        }

        if (!type.IsAbstract && type.IsAssignableTo(typeof(IQueryable)) && type.DefinitionName() != "System.Linq.EnumerableQuery`1")
        {
            return "a query";
        }

        // A native integer is a number, unless its holder has something to release.
        bool releases = type.IsAssignableTo(typeof(IDisposable)) ? !type.IsCompilerGenerated() : type.HasFinalizer();
        return releases && ObjectShape.StateOf(type).Any(field => field.FieldType == typeof(nint) || field.FieldType == typeof(nuint))
            ? "the owner of a native handle"
            : null;
    }

    private static string? ByName(string name) =>
        name switch
        {
            "System.IO.Stream"
            or "System.IO.TextReader"
            or "System.IO.TextWriter"
            or "System.IO.BinaryReader"
            or "System.IO.BinaryWriter" => "a stream",
            "System.Net.Sockets.Socket"
            or "System.Net.Sockets.TcpClient"
            or "System.Net.Sockets.TcpListener"
            or "System.Net.Sockets.UdpClient"
            or "System.Net.Http.HttpMessageInvoker"
            or "System.Net.Http.HttpMessageHandler" => "a network connection",
            "System.Data.Common.DbConnection"
            or "System.Data.Common.DbCommand"
            or "System.Data.Common.DbDataReader"
            or "System.Data.Common.DbTransaction"
            or "System.Data.Common.DbDataSource" => "tied to a database connection",
            "System.Threading.Tasks.Task"
            or "System.Threading.Tasks.ValueTask"
            or "System.Threading.Tasks.ValueTask`1"
            or "System.Threading.Tasks.TaskScheduler" => "a task",
            "System.Threading.Thread"
            or "System.Threading.ThreadLocal`1"
            or "System.Threading.AsyncLocal`1"
            or "System.Threading.Timer"
            or "System.Threading.SynchronizationContext"
            or "System.Threading.ExecutionContext" => "tied to the threads of one process",
            "System.Threading.WaitHandle"
            or "System.Threading.SemaphoreSlim"
            or "System.Threading.ManualResetEventSlim"
            or "System.Threading.CountdownEvent"
            or "System.Threading.Barrier"
            or "System.Threading.ReaderWriterLockSlim"
            or "System.Threading.CancellationTokenSource"
            or "System.Threading.Channels.Channel`2" => "a signal between the threads of one process",
            "System.Runtime.InteropServices.SafeHandle"
            or "System.Runtime.InteropServices.CriticalHandle"
            or "System.Runtime.InteropServices.GCHandle"
            or "System.Runtime.InteropServices.GCHandle`1"
            or "System.Runtime.InteropServices.HandleRef"
            or "System.Runtime.DependentHandle"
            or "System.RuntimeTypeHandle"
            or "System.RuntimeMethodHandle"
            or "System.RuntimeFieldHandle"
            or "System.WeakReference"
            or "System.WeakReference`1"
            or "System.Runtime.CompilerServices.ConditionalWeakTable`2"
            or "System.Diagnostics.Process"
            or "System.Reflection.Module"
            or "System.Runtime.Loader.AssemblyLoadContext"
            or "System.AppDomain" => "a handle",
            "Microsoft.Extensions.DependencyInjection.ServiceProvider"
            or "Microsoft.Extensions.DependencyInjection.ServiceLookup.ServiceProviderEngineScope" =>
                "a container of the program's services",
            "System.Reflection.Emit.DynamicMethod" => "code that was compiled at run time",
            "DryadNet.DryadContext" or "DryadNet.DryadJob" => "usable only in the program that runs the query",
            "DryadNet.DryadTable`1" => "a query",
            _ => null,
        };
}
