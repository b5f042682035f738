using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>An output whose every file is a part under a name of its own, perhaps in name=value folders.</summary>
internal abstract class PartsOutput(FileSink sink, string token) : StagedOutput(sink, token, sink.Uri + StagingPrefix)
{
    public const string StagingPrefix = "_dryad-staging-";

    /// <summary>The commit that this process found there. Parts that are based on different ones cannot be committed together.</summary>
    public abstract string BasedOn { get; }

    protected string Folder => Sink.Uri;

    public sealed override PartWriter<T> Open<T>(int partition, VertexContext context) =>
        Sink.PartitionBy.Length == 0
            ? Join().Create<T>("", partition, 0, context)
            : new PartitionedWriter<T>(Sink, Join(), partition, pieces: null, context);

    /// <summary>Looks at the folder and makes the staging area, before this process writes any part.</summary>
    public PartsOutput Join()
    {
        Staging.RequireConditionalWrites();
        return this;
    }

    /// <summary>Starts a part. Within a subfolder, parts are read in the order of their partitions and then of their sequence numbers.</summary>
    public EncodedFile<T> Create<T>(string subfolder, int partition, int sequence, VertexContext context)
    {
        StagingArea staging = Staging;
        string path = PathOf(subfolder, partition, sequence);
        return new EncodedFile<T>(Sink, Sink.Guard(() => staging.CreateFile(Folder + path)), withHeader: true, path, BasedOn, context);
    }

    /// <summary>Where a part goes, relative to the folder.</summary>
    protected abstract string PathOf(string subfolder, int partition, int sequence);
}
