namespace DryadNet.Vertex;

/// <summary>One of a stage's inputs, as one attempt sees it. What it yields stays readable until the attempt ends.</summary>
internal interface IVertexInput
{
    /// <summary>Whether every partition of the vertex reads the same rows: all of the input.</summary>
    bool IsWhole { get; }

    /// <summary>The rows that this attempt will read from the input. Not to be asked of one that has pipes.</summary>
    long Rows { get; }

    /// <summary>What progress is measured against: <see cref="Rows"/>, or a placeholder if the input has pipes.</summary>
    long RowsForProgress { get; }

    /// <summary>For a numbered input, the rows of all its partitions.</summary>
    long TotalRows { get; }

    /// <summary>The input's <see cref="Jobs.InputSpec.Ending"/>, and what goes with it.</summary>
    (Jobs.Failure Failure, int Partition, bool IsLast)? Ending { get; }

    /// <summary>For a numbered input, the rows in the partitions before this one.</summary>
    long RowsBefore(int partition);

    /// <summary>The rows of one of the vertex's partitions, in the order of their producers.</summary>
    IEnumerable<RowSegment> Segments(int partition);
}
