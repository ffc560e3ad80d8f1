// The top module of a model. It joins a wrapped core to the memory, which is written in C++.
// The memory sets its answers before a rising edge, and the core sees them from that edge on.
module xc_testbench (
    input logic clk,
    input logic rst_n,

    output logic        fetch_req,
    output logic [31:0] fetch_addr,
    input  logic        next_fetch_ready,
    input  logic        next_fetch_rvalid,
    input  logic        next_fetch_err,
    input  logic [31:0] next_fetch_rdata,

    output logic        data_req,
    output logic        data_we,
    output logic [ 3:0] data_be,
    output logic [31:0] data_addr,
    output logic [31:0] data_wdata,
    input  logic        next_data_ready,
    input  logic        next_data_rvalid,
    input  logic        next_data_err,
    input  logic [31:0] next_data_rdata,

    output logic        issued,
    output logic [31:0] issued_pc
);
  logic fetch_ready, fetch_gnt, fetch_rvalid, fetch_err;
  logic data_ready, data_gnt, data_rvalid, data_err;
  logic [31:0] fetch_rdata, data_rdata;

  always_ff @(posedge clk) begin
    fetch_ready  <= next_fetch_ready;
    fetch_rvalid <= next_fetch_rvalid;
    fetch_err    <= next_fetch_err;
    fetch_rdata  <= next_fetch_rdata;
    data_ready   <= next_data_ready;
    data_rvalid  <= next_data_rvalid;
    data_err     <= next_data_err;
    data_rdata   <= next_data_rdata;
  end

  assign fetch_gnt = fetch_req & fetch_ready;
  assign data_gnt  = data_req & data_ready;

  // This address is XC_RESET_PC of services.h.
  xc_core #(.RESET_PC(32'hffff_f080)) core (.*);
endmodule
