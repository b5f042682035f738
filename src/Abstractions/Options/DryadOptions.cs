using System.Globalization;
using System.Security.Cryptography.X509Certificates;
using System.Text;
using Microsoft.Extensions.Logging;

namespace DryadNet;

/// <summary>The settings of a context.</summary>
public sealed record DryadOptions
{
    /// <summary>
    /// The name under which <c>dryad jobs</c> and the job browser list each job whose query is not
    /// <see cref="DryadQueryable.Named{T}(IQueryable{T}, string)"/>.
    /// It has 1 to 200 characters. Default: the program's name.
    /// </summary>
    public string? Name { get; init; }

    /// <summary>Vertices run at once by a local context; those of concurrent jobs take turns beyond it. Default: the number of cores.</summary>
    public int? Parallelism { get; init; }

    /// <summary>Memory for data in a local context; the rest spills. Default: half of what the process may use.</summary>
    public long? MemoryBytes { get; init; }

    /// <summary>The size that input splits and partitions chosen at run time aim for.</summary>
    public long? PartitionBytes { get; init; }

    /// <summary>Where spilled data goes. Default: the system's temporary folder.</summary>
    public string? ScratchDirectory { get; init; }

    /// <summary>How data is compressed on its way to disk or to another worker.</summary>
    public ChannelCompression Compression { get; init; }

    /// <summary>When a cluster starts copies of slow vertices.</summary>
    public SpeculationOptions Speculation { get; init; } = new();

    /// <summary>
    /// Failures of one vertex before its job fails. Losing a worker does not count. An error that cannot go away, such as a bad row,
    /// fails the job at once.
    /// </summary>
    public int MaxAttempts { get; init; } = 4;

    /// <summary>The cluster's secret. Default: DRYADNET_TOKEN. ToString leaves it out.</summary>
    public string? Token { get; init; }

    /// <summary>
    /// The head's certificate, or its issuer's. Default: the PEM file DRYADNET_CERTIFICATE, or else those that the system trusts.
    /// </summary>
    public X509Certificate2? Certificate { get; init; }

    /// <summary>
    /// Files and folders to ship to a cluster's workers, read once for the context. They appear in the vertices' working directory:
    /// under the same relative path or, if the path is absolute or leads upwards, under its last name.
    /// </summary>
    public IReadOnlyList<string> ExtraFiles { get; init; } = [];

    /// <summary>How to reach S3 buckets: an entry for each that needs its own, and at most one for all others. ToString leaves it out.</summary>
    public IReadOnlyList<S3Options> S3 { get; init; } = [];

    /// <summary>
    /// For the package DryadNet.Azure: a connection string for each storage account that needs one. The first is the account of uris that
    /// name none. Default: the environment of each process, and then signing in. ToString leaves them out.
    /// </summary>
    public IReadOnlyList<string> AzureConnectionStrings { get; init; } = [];

    /// <summary>Where the context logs its jobs, their stages and attempts, and its dealings with a cluster. Default: nowhere.</summary>
    public ILoggerFactory? LoggerFactory { get; init; }

    /// <summary>Told of every job as it runs, and once more before the call that ran it returns.</summary>
    public IProgress<JobStatus>? Progress { get; init; }

    /// <summary>Draws progress on standard error. Default: when it is a terminal and a job outlasts a second.</summary>
    public bool? ShowProgress { get; init; }

    /// <summary>Whether each job leaves an event log, for <c>dryad job</c> and the job browser. Default: true.</summary>
    public bool RecordJobs { get; init; } = true;

    /// <summary>
    /// Whether a job's log has the rows, time and memory of each operator. Default: true, unless DRYADNET_PROFILE is <c>off</c>.
    /// </summary>
    public bool ProfileOperators { get; init; } = Environment.GetEnvironmentVariable("DRYADNET_PROFILE") != "off";

    /// <summary>Where local jobs' logs go in place of the user's folder, so that a test sees only its own.</summary>
    internal string? JobsDirectory { get; init; }

    /// <summary>Leaves out the optimizer's optional rules, so that tests can compare plans with and without them.</summary>
    internal bool DisableRules { get; init; }

    internal Jobs.RunTimeChoices Choices { get; init; } = new();

    private bool PrintMembers(StringBuilder builder)
    {
        builder.Append(
            CultureInfo.InvariantCulture,
            $"Name = {Name}, Parallelism = {Parallelism}, MemoryBytes = {MemoryBytes}, PartitionBytes = {PartitionBytes}, "
        );
        builder.Append(CultureInfo.InvariantCulture, $"ScratchDirectory = {ScratchDirectory}, Compression = {Compression}, ");
        builder.Append(CultureInfo.InvariantCulture, $"Speculation = {Speculation}, MaxAttempts = {MaxAttempts}");
        return true;
    }
}
