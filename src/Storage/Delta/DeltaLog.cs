using System.Globalization;
using System.Text.Json;
using System.Text.RegularExpressions;

namespace DryadNet.Storage.Delta;

/// <summary>Which actions a reader of the log wants. It may be given others too.</summary>
internal enum LogParts
{
    /// <summary>The protocol and the metadata.</summary>
    Header,

    /// <summary>What a scan needs of the data files.</summary>
    Files,

    /// <summary>All that a checkpoint keeps.</summary>
    Everything,
}

/// <summary>The files of a log that make up one version: the newest whole checkpoint that is not after it, and the commits since.</summary>
internal sealed partial class DeltaLog(string table, long version, InputFile[] checkpoint, InputFile[] commits, InputFile? checksum)
{
    public const string LastCheckpointName = "_last_checkpoint";

    public long Version => version;

    public static string FolderOf(string table) => table + "_delta_log/";

    public static string PathOf(string table, long version, string extension = ".json") =>
        string.Create(CultureInfo.InvariantCulture, $"{FolderOf(table)}{version:D20}{extension}");

    public static DryadException Damaged(string table, string how, Exception? cause = null) =>
        new($"The log of the Delta table '{table}' is damaged: {how}. Restore '{FolderOf(table)}' from a copy.", cause);

    /// <summary>Null if the folder has no log.</summary>
    public static DeltaLog? Find(string table, long? version)
    {
        try
        {
            // A listing that runs while others commit may show a commit and miss the one before it.
            return Choose(table, version, reportsGap: false) ?? Choose(table, version, reportsGap: true);
        }
        catch (Exception e) when (FileSystem.IsFailure(e))
        {
            throw new DryadException($"Cannot list '{FolderOf(table)}': {e.Message}", e);
        }
    }

    /// <summary>A number at the top of a small JSON file beside the log. Such files are hints, so one that cannot be read says nothing.</summary>
    public static long? Hint(string path, string name)
    {
        try
        {
            return FileSystem.For(path).ReadAll(path) is var (bytes, _) ? JsonElement.Parse(bytes).GetProperty(name).GetInt64() : null;
        }
        catch (Exception e) when (e is JsonException or KeyNotFoundException or InvalidOperationException or FormatException)
        {
            return null;
        }
    }

    /// <summary>How many data files the writer of this version counted, if it left a version checksum file.</summary>
    public long? CountedFiles() => checksum is null ? null : Hint(checksum.Uri, "numFiles");

    /// <summary>The actions of the commits, from the last to the first.</summary>
    public IEnumerable<LogAction> Committed(LogParts parts) =>
        Enumerable.Reverse(commits).SelectMany(commit => Enumerable.Reverse(CommitFile.Read(table, commit, parts)));

    public IEnumerable<LogAction> Checkpointed(LogParts parts) => checkpoint.SelectMany(file => Checkpoints.Read(table, file, parts));

    public IEnumerable<LogAction> NewestFirst(LogParts parts) => Committed(parts).Concat(Checkpointed(parts));

    private static DeltaLog? Choose(string table, long? wanted, bool reportsGap)
    {
        string folder = FolderOf(table);
        long hinted = Hint(folder + LastCheckpointName, "version") ?? -1;
        var commits = new Dictionary<long, InputFile>();
        var checksums = new Dictionary<long, InputFile>();
        var parts = new List<(long Version, string Name, int Parts, InputFile File)>();
        foreach (InputFile file in FileSystem.For(folder).List(folder, _ => false))
        {
            if (
                Name().Match(file.Uri[folder.Length..]) is { Success: true, Groups: var name }
                && long.TryParse(name["version"].ValueSpan, CultureInfo.InvariantCulture, out long number)
            )
            {
                if (!name["checkpoint"].Success)
                {
                    (name["crc"].Success ? checksums : commits)[number] = file;
                }
                else if (file.Length > 0)
                {
                    parts.Add(
                        name["parts"].Success
                            ? (number, "", int.Parse(name["parts"].ValueSpan, CultureInfo.InvariantCulture), file)
                            : (number, file.Uri, 1, file)
                    );
                }
            }
        }

        // Each of these is written after its commit, so one that is later than all commits shows that the log has lost its end.
        long latest = commits.Keys.Concat(checksums.Keys).Concat(parts.Select(part => part.Version)).Append(hinted).Max();
        long version = wanted ?? latest;
        if (latest < 0)
        {
            return null;
        }

        if (version > latest)
        {
            throw new DryadException($"The Delta table '{table}' has no version {version}. Its latest is {latest}.");
        }

        // A checkpoint that lacks parts is still being written, or its writer died.
        var whole = parts
            .GroupBy(part => (part.Version, part.Name, part.Parts), part => part.File)
            .Where(group => group.Count() == group.Key.Parts)
            .OrderBy(group => group.Key.Version)
            .ToList();
        var start = whole.FindLast(group => group.Key.Version <= version);
        var since = new List<InputFile>();
        for (long next = (start?.Key.Version ?? -1) + 1; next <= version; next++)
        {
            if (!commits.TryGetValue(next, out InputFile? commit))
            {
                return !reportsGap ? null
                    : start is null && next == 0 && whole.Count > 0
                        ? throw new DryadException(
                            $"Version {version} of the Delta table '{table}' can no longer be read, because its commits have been cleaned up. "
                                + $"The oldest version that is left is {whole[0].Key.Version}."
                        )
                    : throw Damaged(table, $"it has a gap, as the commit of version {next} ({Uris.Name(PathOf(table, next))}) is missing");
            }

            since.Add(commit);
        }

        return new DeltaLog(table, version, start is null ? [] : [.. start], [.. since], checksums.GetValueOrDefault(version));
    }

    [GeneratedRegex(
        @"^(?<version>[0-9]{20})\.(json|(?<crc>crc)|(?<checkpoint>checkpoint)\.(parquet|[0-9]{10}\.0(?<parts>[0-9]{9})\.parquet|[^.]+\.(json|parquet)))\z",
        RegexOptions.ExplicitCapture
    )]
    private static partial Regex Name();
}
