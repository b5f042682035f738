using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;

namespace DryadNet.Jobs;

/// <summary>Turns a <see cref="Failure"/> back into an exception.</summary>
internal static class Failures
{
    /// <summary>
    /// The exception itself if it was thrown in this process, or else one with its type, message, stack and inner exceptions. A type
    /// that this process cannot load, or that computes its message from state that did not travel, gives a
    /// <see cref="DryadException"/> whose message starts with the type's name.
    /// </summary>
    public static Exception Rebuild(Failure failure)
    {
        if (failure.Original is { } original)
        {
            return original;
        }

        Exception? inner = failure.Inner is null ? null : Rebuild(failure.Inner);
        Exception rebuilt = OfOriginalType(failure, inner) ?? new DryadException($"{TypeName(failure)}: {failure.Message}", inner);
        return failure.StackTrace is null ? rebuilt : ExceptionDispatchInfo.SetRemoteStackTrace(rebuilt, failure.StackTrace);
    }

    /// <summary>The exception's type without its assembly or type arguments.</summary>
    public static string TypeName(Failure failure) => failure.Type.Split(',', '[')[0];

    private static Exception? OfOriginalType(Failure failure, Exception? inner)
    {
        try
        {
            Type? type = Type.GetType(failure.Type, throwOnError: false);
            if (type is null || type.IsAbstract || !type.IsAssignableTo(typeof(Exception)))
            {
                return null;
            }

            if (type == typeof(AggregateException) && inner is not null)
            {
                // Its Message appends that of each inner exception.
                string suffix = $" ({inner.Message})";
                return new AggregateException(
                    failure.Message.EndsWith(suffix, StringComparison.Ordinal) ? failure.Message[..^suffix.Length] : failure.Message,
                    inner
                );
            }

            // Constructors differ in what their strings mean, and many decorate the message, so only Exception's own runs.
            var exception = (Exception)RuntimeHelpers.GetUninitializedObject(type);
            Construct(exception, failure.Message, inner);
            return exception.Message == failure.Message ? exception : null;
        }
        catch (Exception exception) when (exception is not OutOfMemoryException)
        {
            // Loading the type, and its Message, are the user's code.
            return null;
        }
    }

    [UnsafeAccessor(UnsafeAccessorKind.Method, Name = ".ctor")]
    private static extern void Construct(Exception exception, string message, Exception? inner);
}
