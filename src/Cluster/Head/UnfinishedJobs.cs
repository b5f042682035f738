using DryadNet.Jobs;
using DryadNet.Protocol;
using MessagePack;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>
/// A note on disk for each running job that stages outputs, from which the next head removes what was staged if this one dies. A
/// note is a wire message, so its name ends with the protocol version, and one of another version is dropped.
/// </summary>
internal sealed class UnfinishedJobs(string folder, ILogger log)
{
    private readonly string _folder = PrivateFiles.CreateFolder(folder);

    /// <summary>The path of the job's note, or null if it has nothing to clean up or the note cannot be written.</summary>
    public string? Add(JobPlan plan, JobPackage package)
    {
        // A job in which nothing ran has nothing to clean up, so in the note these stages are the job's work.
        StagePlan[] cleanup =
        [
            .. plan
                .Stages.Where(stage => stage.Role == StageRole.Cleanup)
                .Select((stage, index) => stage with { Id = new StageId(index), Role = StageRole.Commit }),
        ];
        if (cleanup.Length == 0)
        {
            return null;
        }

        string path = Path.Combine(_folder, $"{Guid.NewGuid():N}.{ProtocolVersion.Current}");
        try
        {
            File.WriteAllBytes(
                path,
                WireFormat.ToBytes(new SubmitRequest(Guid.Empty, new JobPlan([.. cleanup], [], plan.Settings), package))
            );
            return path;
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            log.NoteIgnored(path, exception.Message);
            PrivateFiles.Remove(path);
            return null;
        }
    }

    public List<(string Note, JobPlan Plan, JobPackage Package)> Read()
    {
        List<(string, JobPlan, JobPackage)> jobs = [];
        foreach (string path in Directory.GetFiles(_folder))
        {
            try
            {
                SubmitRequest request = path.EndsWith($".{ProtocolVersion.Current}", StringComparison.Ordinal)
                    ? WireFormat.Read<SubmitRequest>(File.ReadAllBytes(path))
                    : throw new InvalidDataException("Another version of DryadNet wrote it.");
                jobs.Add((path, request.Plan, request.Package));
            }
            catch (Exception exception) when (exception is IOException or InvalidDataException or MessagePackSerializationException)
            {
                log.NoteIgnored(path, exception.Message);
                PrivateFiles.Remove(path);
            }
        }

        return jobs;
    }
}
