using System.Text;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>What one process knows of one output of a running job. All its attempts share it.</summary>
internal abstract class StagedOutput(FileSink sink, string token, string stagingPrefix) : IDisposable
{
    private const string WithdrawnName = "withdrawn";

    private readonly Lock _gate = new();
    private StagingArea? _staging;

    protected FileSink Sink => sink;

    /// <summary>Tells this output of this job from all others.</summary>
    protected string Token => token;

    protected FileSystem Store { get; } = FileSystem.For(sink.Uri);

    /// <summary>Made on first use, after <see cref="Begin"/> has passed.</summary>
    protected StagingArea Staging
    {
        get
        {
            lock (_gate)
            {
                if (_staging is null)
                {
                    Begin();
                    _staging = Store.OpenStaging(stagingPrefix, token);
                }

                return _staging;
            }
        }
    }

    private string StagingFolder => $"{stagingPrefix}{token}/";

    public static DryadException AlreadyExists(string uri, ChosenPartition? partition = null) =>
        new(
            $"{(partition is null ? "" : $"The partition {partition} of ")}'{uri}' already exists, and the mode is ErrorIfExists. "
                + "Remove it, write elsewhere, or choose another WriteMode."
        );

    public abstract PartWriter<T> Open<T>(int partition, VertexContext context);

    /// <summary>Returns the commit. Both may run again, in another process, if the one that ran them died.</summary>
    public abstract Action Prepare(IReadOnlyList<StagedFiles> parts, VertexContext context);

    /// <inheritdoc cref="DataSink.Settle"/>
    public abstract CommitState Settle();

    public virtual void Cleanup()
    {
        Dispose();
        Store.RemoveStaging(stagingPrefix, token);
    }

    public DryadException LostRace() =>
        new($"Another job wrote '{sink.Uri}' while this one was running, so this output was discarded. Run the job again to write it.");

    public void Dispose()
    {
        lock (_gate)
        {
            _staging?.Dispose();
        }
    }

    /// <summary>Looks at what is there, so that a job that could not commit fails before it has written much.</summary>
    protected abstract void Begin();

    /// <summary>
    /// Forbids a commit that has not begun. A commit leaves a note in the staging area and then calls <see cref="CheckNotWithdrawn"/>, so
    /// either it sees this, or the caller will see its note. Returns false if there is no staging area to tell by.
    /// </summary>
    protected bool Withdraw() => Store.HasFolder(StagingFolder) && Store.WriteAll(StagingFolder + WithdrawnName, []);

    protected void CheckNotWithdrawn(string noteName)
    {
        if (Store.Find(StagingFolder + WithdrawnName) is not null || Store.Find(StagingFolder + noteName) is null)
        {
            throw new DryadException($"The job has ended, so '{sink.Uri}' is left as it was.");
        }
    }

    protected string? ReadNote(string name) => Store.ReadAll(StagingFolder + name) is { } note ? Encoding.UTF8.GetString(note.Bytes) : null;

    /// <summary>False if the note exists and is not to be replaced.</summary>
    protected bool WriteNote(string name, string text, bool replaces = true) =>
        Store.WriteAll(StagingFolder + name, Encoding.UTF8.GetBytes(text), replaces ? null : new Precondition(null));

    protected IEnumerable<string> Notes() => Store.List(StagingFolder, _ => false).Select(file => Uris.Name(file.Uri));
}

/// <summary>What an attempt staged for one partition.</summary>
/// <param name="Files">One file or piece, or with PartitionBy any number.</param>
/// <param name="BasedOn">For a folder, the commit that it held when the attempt's process first looked.</param>
internal record StagedFiles(WrittenFile[] Files, string BasedOn) : StagedPart;

/// <param name="Path">Where it goes, relative to the output's folder.</param>
/// <param name="Staged">Its bytes.</param>
/// <param name="Rows">The elements in it.</param>
/// <param name="Note">What its format says of it.</param>
/// <param name="Checksums">Its <see cref="BlockChecksums"/>, for a part in a format that has none of its own.</param>
internal sealed record WrittenFile(string Path, StagedFile Staged, long Rows, string? Note, byte[]? Checksums)
{
    public ManifestPart InManifest(int partition) => new(Path, partition, Staged.Length, Rows, Note, Checksums);
}
