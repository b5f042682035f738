using DryadNet.Jobs;

namespace DryadNet.Vertex;

/// <summary>Tells the errors that another attempt may get past from those that it cannot.</summary>
internal static class Recurrences
{
    // By name, since a failing job should not load libraries only to find that it does not use them.
    private static readonly string[] RemoteErrors = ["System.Data.Common.DbException", "System.Net.", "Amazon."];

    /// <summary>DryadNet's own errors recur, unless their cause is a failure of a disk, a network or a server.</summary>
    /// <param name="error">What an attempt threw.</param>
    /// <param name="isInUsersOperator">Whether one of the query's operators was at work, and not a source or an output.</param>
    public static Recurrence Of(Exception error, bool isInUsersOperator)
    {
        bool isOurs = error is (DryadException and not DryadJobException) || (error is FileNotFoundException && !isInUsersOperator);
        if (!isOurs)
        {
            return Recurrence.Unknown;
        }

        for (Exception? cause = error; cause is not null; cause = cause.InnerException)
        {
            if (cause is FileNotFoundException or DirectoryNotFoundException or UnauthorizedAccessException)
            {
                bool isInObjectStore = (cause as FileNotFoundException)?.FileName?.Contains("://", StringComparison.Ordinal) == true;
                return isInObjectStore ? Recurrence.Everywhere : Recurrence.OnThisWorker;
            }

            if (MayPass(cause))
            {
                return Recurrence.Unknown;
            }
        }

        return Recurrence.Everywhere;
    }

    private static bool MayPass(Exception cause) =>
        cause is (IOException and not EndOfStreamException) or TimeoutException or OutOfMemoryException or OperationCanceledException
        || (IsRemote(cause.GetType()) && !IsRefusedStatement(cause));

    /// <summary>By the standard's classes: bad data, a broken constraint, or a name or a right that is missing.</summary>
    private static bool IsRefusedStatement(Exception cause) =>
        cause is System.Data.Common.DbException { SqlState: ['2', '2' or '3', ..] or ['4', '2', ..] };

    private static bool IsRemote(Type? type) =>
        type is not null
        && (Array.Exists(RemoteErrors, name => type.FullName!.StartsWith(name, StringComparison.Ordinal)) || IsRemote(type.BaseType));
}
