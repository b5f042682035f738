using System.CommandLine;
using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Recording;
using Grpc.Core;

namespace DryadNet.Cli;

/// <summary>Finds a job's log: on the head if one is named, and otherwise among the user's local jobs.</summary>
internal static class LogAccess
{
    public static Argument<string> IdArgument() =>
        new("id") { Description = "The job, as `dryad jobs` and JobStatus.Id name it, or `last`." };

    public static LogFolder LocalFolder() =>
        LogFolder.ForUser()
        ?? throw new DryadException(
            $"Local jobs are not being recorded. Name a folder in {LogFolder.Variable}, or a cluster's head with --head."
        );

    public static async Task<RecordedJob> ReadAsync(this HeadAccess head, ParseResult parsed, string id) =>
        RecordedJob.Read(head.IsNamed(parsed) ? await head.CallAsync(parsed, HeadMethods.GetLog, new JobName(id)) : ReadLocal(id));

    /// <summary>The log that the head has of a job, if any.</summary>
    public static async Task<StoredLog?> FindLogAsync(this HeadAccess head, ParseResult parsed, string id)
    {
        try
        {
            return await head.CallAsync(parsed, HeadMethods.GetLog, new JobName(id));
        }
        catch (DryadException exception) when (exception.InnerException is RpcException { StatusCode: StatusCode.NotFound })
        {
            return null;
        }
    }

    private static StoredLog ReadLocal(string id)
    {
        LogFolder folder = LocalFolder();
        return folder.Find(id)
            ?? throw new DryadException(
                $"There is no job '{id}' in '{folder.Root}'; `dryad jobs` lists those that are kept. For a cluster's job, give --head."
            );
    }
}
