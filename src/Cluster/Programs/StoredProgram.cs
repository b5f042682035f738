using System.Text.Json;
using System.Text.Json.Serialization;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>
/// A submitted program's private folder in the head's state: its record, the ids of its jobs, and its output. Not thread-safe.
/// </summary>
internal sealed class StoredProgram
{
    private const int MostJobs = 1000;

    private readonly string _folder;
    private readonly Queue<string> _jobs;

    private StoredProgram(string folder, ProgramRecord record)
    {
        (_folder, Record, Output) = (folder, record, new StoredOutput(folder));
        _jobs = new Queue<string>(File.Exists(JobsFile) ? File.ReadLines(JobsFile).TakeLast(MostJobs) : []);
    }

    public static JsonSerializerOptions Json { get; } =
        new(JsonSerializerDefaults.Web)
        {
            IgnoreReadOnlyProperties = true,
            RespectNullableAnnotations = true,
            RespectRequiredConstructorParameters = true,
            Converters = { new JsonStringEnumConverter(JsonNamingPolicy.CamelCase) },
        };

    public string Id => Record.Spec.Id;

    public ProgramRecord Record { get; private set; }

    public StoredOutput Output { get; }

    /// <summary>The latest of its jobs, oldest first.</summary>
    public string[] Jobs => [.. _jobs];

    private string JobsFile => Path.Combine(_folder, "jobs.txt");

    public static StoredProgram Create(string parent, ProgramSpec spec)
    {
        string folder = UserFiles.CreatePrivateFolder(Path.Combine(parent, spec.Id)).FullName;
        var program = new StoredProgram(folder, new ProgramRecord(spec, DateTimeOffset.UtcNow));
        program.Save(program.Record);
        Durability.FlushFolder(parent);
        return program;
    }

    /// <summary>Null for a folder whose submission was never acknowledged, which is removed.</summary>
    /// <exception cref="InvalidDataException">A later version wrote it, or it is damaged.</exception>
    public static StoredProgram? Open(string folder)
    {
        if (!File.Exists(RecordFile(folder)))
        {
            PrivateFiles.Remove(folder);
            return null;
        }

        try
        {
            using var json = JsonDocument.Parse(File.ReadAllBytes(RecordFile(folder)));
            int version = json.RootElement.GetProperty("version").GetInt32();
            return version <= ProgramRecord.CurrentVersion
                ? new StoredProgram(folder, json.Deserialize<ProgramRecord>(Json)!)
                : throw new InvalidDataException($"A later release of DryadNet wrote it, in version {version} of the format.");
        }
        catch (Exception exception)
            when (exception is JsonException or KeyNotFoundException or InvalidOperationException or FormatException)
        {
            throw new InvalidDataException($"It is damaged. {exception.Message}", exception);
        }
    }

    /// <summary>Returns once the record is on the disk. If it throws, <see cref="Record"/> is unchanged.</summary>
    public void Save(ProgramRecord record)
    {
        string partial = RecordFile(_folder) + ".partial";
        using (FileStream file = File.Create(partial))
        {
            JsonSerializer.Serialize(file, record, Json);
            file.Flush();
            Durability.Flush(file.SafeFileHandle, partial);
        }

        HeldFiles.Move(partial, RecordFile(_folder), overwrite: true);
        Durability.FlushFolder(_folder);
        Record = record;
    }

    public void AddJob(string id)
    {
        if (!_jobs.Contains(id))
        {
            File.AppendAllLines(JobsFile, [id]);
            _jobs.Enqueue(id);
            if (_jobs.Count > MostJobs)
            {
                _jobs.Dequeue();
            }
        }
    }

    public void Remove() => PrivateFiles.Remove(_folder);

    private static string RecordFile(string folder) => Path.Combine(folder, "program.json");
}
