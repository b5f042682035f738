using System.Text.Json;
using System.Text.Json.Serialization;

namespace DryadNet.Recording;

/// <summary>Reads what <see cref="LogFormat"/> wrote.</summary>
internal static class LogReader
{
    private static readonly JsonSerializerOptions Options = new(JsonSerializerDefaults.Web)
    {
        Converters = { new JsonStringEnumConverter() },
        RespectNullableAnnotations = true,
    };

    private static ReadOnlySpan<byte> LineStart => "{\"record\":\""u8;

    /// <summary>The records up to the last line end. What follows that is being written, or was when its process died.</summary>
    /// <param name="log">The lines.</param>
    /// <param name="summaryOnly">Whether to pass over all but the job's own record, its statuses and its interruptions.</param>
    /// <exception cref="DryadException">The log is damaged, or of another version.</exception>
    public static List<LogRecord> Read(ReadOnlySpan<byte> log, bool summaryOnly = false)
    {
        List<LogRecord> records = [];
        for (int number = 1, end; (end = log.IndexOf((byte)'\n')) >= 0; number++, log = log[(end + 1)..])
        {
            try
            {
                if (
                    KindOf(log[..end]) is { } kind
                    && (!summaryOnly || kind == typeof(JobRecord) || kind == typeof(StatusRecord) || kind == typeof(InterruptRecord))
                )
                {
                    records.Add((LogRecord)JsonSerializer.Deserialize(log[..end], kind, Options)!);
                }
            }
            catch (JsonException exception)
            {
                throw new DryadException($"The job's log is damaged at line {number}: {exception.Message}", exception);
            }

            if (records is [JobRecord { Version: not LogFormat.Version } job])
            {
                throw new DryadException(
                    $"The job's log has version {job.Version}, and this tool reads version {LogFormat.Version}. "
                        + "Use the dryad tool of the release that ran the job."
                );
            }
        }

        return records is [JobRecord, ..] ? records : throw new DryadException("The job's log is damaged: its first record is missing.");
    }

    /// <summary>Null for a kind that a later release added.</summary>
    private static Type? KindOf(ReadOnlySpan<byte> line)
    {
        ReadOnlySpan<byte> kind = line.StartsWith(LineStart) ? line[LineStart.Length..] : throw new JsonException("It is not a record.");
        return kind.StartsWith("start\""u8) ? typeof(StartRecord)
            : kind.StartsWith("end\""u8) ? typeof(EndRecord)
            : kind.StartsWith("stage\""u8) ? typeof(StageRecord)
            : kind.StartsWith("status\""u8) ? typeof(StatusRecord)
            : kind.StartsWith("plan\""u8) ? typeof(PlanRecord)
            : kind.StartsWith("job\""u8) ? typeof(JobRecord)
            : kind.StartsWith("interrupt\""u8) ? typeof(InterruptRecord)
            : null;
    }
}
