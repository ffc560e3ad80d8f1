// Wraps CV32E40P without its PULP extensions. The macro XC_FPU turns its FPU on.
module xc_core #(
    parameter logic [31:0] RESET_PC = 0
) (
    input  logic        clk, rst_n,
    output logic        fetch_req,
    output logic [31:0] fetch_addr,
    input  logic        fetch_gnt, fetch_rvalid, fetch_err,
    input  logic [31:0] fetch_rdata,
    output logic        data_req, data_we,
    output logic [ 3:0] data_be,
    output logic [31:0] data_addr, data_wdata,
    input  logic        data_gnt, data_rvalid, data_err,
    input  logic [31:0] data_rdata,
    output logic        issued,
    output logic [31:0] issued_pc
);
`ifdef XC_FPU
  localparam int FPU = 1;
`else
  localparam int FPU = 0;
`endif

  // The inputs that are left out, such as the interrupts, are 0. This core has no inputs for bus errors.
  cv32e40p_top #(.FPU(FPU), .NUM_MHPMCOUNTERS(2)) top (
      .clk_i(clk), .rst_ni(rst_n), .boot_addr_i(RESET_PC), .fetch_enable_i(1'b1),
      .instr_req_o(fetch_req), .instr_addr_o(fetch_addr), .instr_gnt_i(fetch_gnt),
      .instr_rvalid_i(fetch_rvalid), .instr_rdata_i(fetch_rdata),
      .data_req_o(data_req), .data_we_o(data_we), .data_be_o(data_be), .data_addr_o(data_addr),
      .data_wdata_o(data_wdata), .data_gnt_i(data_gnt),
      .data_rvalid_i(data_rvalid), .data_rdata_i(data_rdata)
  );

  // An instruction executes from the cycle after it has left the decoder.
  always_ff @(posedge clk) begin
    issued <= rst_n & top.core_i.id_valid & top.core_i.is_decoding;
    issued_pc <= top.core_i.pc_id;
  end
endmodule
