namespace DryadNet.Vertex;

/// <summary>For each stage, which input of a Concat it computes. It is one of the job's captured values.</summary>
internal sealed record PartNumbers(long[] ByStage);
