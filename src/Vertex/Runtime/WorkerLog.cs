using System.Diagnostics.CodeAnalysis;
using System.Reflection;

namespace DryadNet.Vertex;

/// <summary>
/// Travels in place of a log that the program put into a static, such as a file's writer or a Serilog logger, where a worker would have
/// null. The worker's stand-in writes to standard error, which goes to the job's log.
/// </summary>
/// <param name="Declared">The type of the field.</param>
internal sealed record WorkerLog(Type Declared)
{
    public static bool CanStandIn(Type declared) =>
        declared.IsInterface || declared == typeof(TextWriter) || declared == typeof(StreamWriter);

    public object Open() =>
        Declared.IsInterface ? DispatchProxy.Create(Declared, typeof(Proxy))
        : Declared == typeof(TextWriter) ? Console.Error
        : new StreamWriter(Console.OpenStandardError()) { AutoFlush = true };

    /// <summary>Answers for any logging library's interface. Its levels are unknown, so it keeps warnings and what is worse.</summary>
    [SuppressMessage("Performance", "CA1852", Justification = "DispatchProxy derives from it.")]
    internal class Proxy : DispatchProxy
    {
        protected override object? Invoke(MethodInfo? targetMethod, object?[]? args)
        {
            if (targetMethod!.Name is "Warn" or "Warning" or "Error" or "Fatal")
            {
                Console.Error.WriteLine(
                    $"{targetMethod.Name}: {string.Join(' ', args!.SelectMany(given => given as object?[] ?? [given]))}"
                );
            }

            Type result = targetMethod.ReturnType;
            return result.IsInstanceOfType(this) ? this
                : result.IsValueType && result != typeof(void) ? Activator.CreateInstance(result)
                : null;
        }
    }
}
