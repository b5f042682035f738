namespace DryadNet.Vertex;

/// <summary>The last operator of a stage.</summary>
internal interface IStageOutput
{
    void StartPartition(int partition);

    VertexOutput Finish();
}
